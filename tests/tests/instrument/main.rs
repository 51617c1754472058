//! `dexlathe instrument`, judged by ART and by Android's own tools.

mod art_programs;
mod baksmali;
mod corpus;
mod counts;
mod edges;
mod generated;
mod lines;
mod options;
mod passes;
mod refusals;
mod support;
mod timing;
