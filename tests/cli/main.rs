//! dacd as users meet it: real processes, real sockets and a real store.

mod backups;
mod browse;
mod clients;
mod commands;
mod compare;
mod demo;
mod durability;
mod explain;
mod keys;
mod lab;
mod limits;
mod operations;
mod policies;
mod run;
mod service;
mod serving;
mod training;
mod transfer;
