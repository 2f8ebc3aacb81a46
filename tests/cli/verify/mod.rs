//! Each rule of `verify`, firing on a defect and clearing its harmless twin.

mod agreement;
mod container;
mod icons;
mod junit;
mod landmarks;
mod noise;
mod one_tile;
mod report;
mod schema;
mod settings;
mod warnings;
mod whole_map;
