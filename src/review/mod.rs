//! `review`: serves two builds as maps on the loopback address.
