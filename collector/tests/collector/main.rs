//! The collector as its users meet it: the command, over HTTP on loopback.

mod cluster;
mod dashboard;
mod durability;
mod refusals;
mod server;
mod shop;
mod storage;
