//! What a MapLibre style reads from a tileset.
