//! dacd as users meet it: real processes, real sockets and a real store.

mod clients;
mod commands;
mod demo;
mod durability;
mod keys;
mod lab;
mod policies;
mod run;
mod serving;
mod training;
