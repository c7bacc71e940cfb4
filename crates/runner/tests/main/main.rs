//! Tests of the library and the binary, as users meet them.

mod agreement;
mod clusters;
mod command_line;
mod errors;
mod further_labels;
mod graph_files;
mod harness;
mod inputs;
mod labels;
mod long_runs;
mod losing_nothing;
mod manual;
mod modules;
mod own_configs;
mod own_problems;
mod planted;
mod released;
mod support;
mod targets;
mod tasks;
mod verdicts;
mod your_graph;
