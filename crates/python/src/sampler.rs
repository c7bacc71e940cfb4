//! Python's samplers of graphs.
//!
//! They run on the thread that called in, and the workers wait their turn. So Ctrl-C interrupts them,
//! their exceptions keep their tracebacks, and one that seeds a global generator still repeats itself.

use gpcurves::model::context;
use gpcurves::rand::Rng;
use gpcurves::{Ensemble, Error};
use pyo3::prelude::*;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

/// How often a waiting worker looks whether its work was cancelled.
const PATIENCE: Duration = Duration::from_millis(50);

struct Request {
    sampler: usize,
    nodes: usize,
    seed: u32,
    reply: Sender<gpcurves::Graph>,
}

/// Calls a Python function with `nodes` and `seed`.
pub(crate) type Sampler =
    Box<dyn Fn(Python<'_>, usize, u32) -> PyResult<gpcurves::Graph> + Send + Sync>;

/// Some samplers, and the requests for their graphs.
pub(crate) struct Samplers {
    functions: Vec<Sampler>,
    post: Sender<Request>,
    requests: Mutex<Receiver<Request>>,
}

impl Samplers {
    pub fn new(functions: Vec<Sampler>) -> Self {
        let (post, requests) = channel();
        Self {
            functions,
            post,
            requests: requests.into(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.functions.is_empty()
    }

    /// What builds the ensemble of function number `sampler`, on a thread that is being served.
    pub fn ensemble(
        &self,
        sampler: usize,
        name: String,
    ) -> impl FnOnce() -> Result<(String, Ensemble), Error> + use<> {
        let post = self.post.clone();
        let draw = move |nodes, rng: &mut dyn Rng| {
            // Every library takes a seed of 31 bits.
            let ((reply, answer), seed) = (channel(), rng.next_u32() >> 1);
            drop(post.send(Request {
                sampler,
                nodes,
                seed,
                reply,
            }));
            loop {
                match answer.recv_timeout(PATIENCE) {
                    Ok(graph) => return Ok(graph),
                    Err(RecvTimeoutError::Timeout) => context::check(),
                    Err(RecvTimeoutError::Disconnected) => return Err("it was interrupted"),
                }
            }
        };
        move || Ok((name.clone(), Ensemble::from_sampler(&name, draw)?))
    }

    /// Answers one request, if it comes within `time`.
    pub fn serve(&self, py: Python<'_>, time: Duration) -> PyResult<()> {
        let requests = &self.requests;
        let next = || {
            requests
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .recv_timeout(time)
        };
        if let Ok(Request {
            sampler,
            nodes,
            seed,
            reply,
        }) = py.detach(next)
        {
            drop(reply.send(self.functions[sampler](py, nodes, seed)?));
        }
        Ok(())
    }
}
