//! `dexlathe instrument`, judged by ART and by Android's own tools.

mod art_programs;
mod baksmali;
mod corpus;
mod counts;
mod coverage;
mod edges;
mod filter;
mod generated;
mod lines;
mod modes;
mod options;
mod outside;
mod passes;
mod refusals;
mod support;
mod timing;
