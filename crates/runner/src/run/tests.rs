//! The scheduler, on work that only records how it is run.

use super::*;
use crate::results::{FigureOptions, PanelResults};
use crate::work::{Experiment, Task};
use gpcurves_model::{Cost, Plan};
use rand::Rng;
use rayon::prelude::*;
use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

const REPLICAS: usize = 16;

#[derive(Default)]
struct Log {
    running: AtomicUsize,
    most_at_once: AtomicUsize,
    reduced: Mutex<Vec<u64>>,
}

/// Work whose error bar falls as 1/√replicas, and meets its precision at `enough` replicas.
struct Probe {
    log: Arc<Log>,
    bytes: f64,
    enough: usize,
}

impl Experiment for Probe {
    type Pilot = ();
    type Effort = ();
    type Replica = u64;

    fn first_cost(&self) -> Cost {
        Cost {
            seconds: 1.0,
            bytes: self.bytes,
        }
    }

    fn plan(&self, _: &[()]) -> Plan<()> {
        Plan::new(REPLICAS, (), 1, self.first_cost())
    }

    fn replica(&self, (): &(), rng: &mut dyn Rng) -> Result<u64, Error> {
        thread_local!(static BUSY: Cell<bool> = const { Cell::new(false) });
        assert!(!BUSY.replace(true), "two units are stacked on one thread");
        self.log
            .most_at_once
            .fetch_max(self.log.running.fetch_add(1, SeqCst) + 1, SeqCst);
        (0..4)
            .into_par_iter()
            .for_each(|_| std::thread::sleep(Duration::from_micros(50)));
        self.log.running.fetch_sub(1, SeqCst);
        BUSY.set(false);
        Ok(rng.next_u64())
    }

    fn shortfall(&self, _: u64, replicas: &[u64]) -> Result<Option<f64>, Error> {
        let ratio = self.enough as f64 / replicas.len() as f64;
        Ok((ratio > 1.0).then(|| ratio.sqrt()))
    }

    fn reduce(&self, _: u64, replicas: &[u64], _: &mut PanelResults) -> Result<(), Error> {
        *self.log.reduced.lock().unwrap() = replicas.to_vec();
        Ok(())
    }
}

/// Runs one probe with 100 bytes of memory.
fn run(threads: usize, bytes: f64, enough: usize) -> Result<Arc<Log>, Error> {
    let log = Arc::new(Log::default());
    let panels = vec![PanelResults::default()];
    let workload = Workload {
        tasks: vec![Task::named(
            "probe",
            Probe {
                log: log.clone(),
                bytes,
                enough,
            },
        )],
        outline: Results::new(String::new(), ().into(), FigureOptions::default(), panels),
        methods: Vec::new(),
        notices: Vec::new(),
    };
    let (threads, logger) = (Threads::new(threads, 100.0)?, Logger { enabled: false });
    Run {
        job: Job::load("quick").unwrap(),
        workload,
        options: &RunOptions::default(),
        inputs: Vec::new(),
        threads,
        logger,
    }
    .finish(None)?;
    Ok(log)
}

#[test]
fn top_ups_extend_the_same_replicas_and_are_bounded() {
    let reduced = |threads, enough| {
        run(threads, 0.0, enough)
            .unwrap()
            .reduced
            .lock()
            .unwrap()
            .clone()
    };
    let (planned, topped_up) = (reduced(1, 1), reduced(4, 100));
    assert_eq!(planned.len(), REPLICAS);
    assert!((100..=150).contains(&topped_up.len()) && topped_up.starts_with(&planned));
    assert_eq!(topped_up, reduced(1, 100));

    let mut hopeless = reduced(4, usize::MAX);
    hopeless.sort();
    hopeless.dedup();
    assert_eq!(hopeless.len(), REPLICAS * 81);
}

#[test]
fn units_under_way_stay_within_the_memory() {
    let most_at_once = |bytes| run(6, bytes, 1).unwrap().most_at_once.load(SeqCst);
    assert!(most_at_once(30.0) <= 2);
    assert_eq!(most_at_once(90.0), 1);
    assert!(matches!(run(6, 101.0, 1), Err(Error::Input(message)) if message.contains("memory")));
}
