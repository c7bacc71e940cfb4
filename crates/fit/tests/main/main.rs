//! Tests of the fit, against plain algebra and against functions that are known.

mod answers;
mod calibration;
mod inputs;
mod likelihoods;
mod search;
mod support;
mod truths;
