//! Archives behind URLs, and tile formats.
