//! The scheduler, on an estimator that only records how it is run.

use super::*;
use crate::results::{FigureOptions, PanelResults, Point};
use crate::work::Task;
use gpcurves_model::{Budget, Cost, CurvePoint, Estimator, Noise, Nu, Plan, Replica};
use rand::{Rng, RngExt};
use rayon::prelude::*;
use std::cell::Cell;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

const REPLICAS: usize = 16;

#[derive(Default)]
struct Log {
    computed: AtomicUsize,
    running: AtomicUsize,
    most_at_once: AtomicUsize,
}

/// An estimator of version `V`, whose replicas are uniform between 0.5 and 1.5.
#[derive(Default)]
struct Probe<const V: u32> {
    log: Arc<Log>,
    bytes: f64,
}

impl<const V: u32> Estimator for Probe<V> {
    type Query = CurvePoint;
    type Pilot = ();
    type Effort = ();
    type Output = Replica;
    type Error = Error;

    const VERSION: u32 = V;

    fn pilots(&self) -> usize {
        0
    }

    fn pilot_cost(&self, _: &CurvePoint, _: &Budget) -> Cost {
        Cost {
            seconds: 1.0,
            bytes: self.bytes,
        }
    }

    fn pilot(&self, _: &CurvePoint, _: &Budget, _: &mut dyn Rng) -> Result<(), Error> {
        Ok(())
    }

    fn plan(&self, point: &CurvePoint, budget: &Budget, _: &[()]) -> Plan<()> {
        Plan::new(REPLICAS, (), 1, self.pilot_cost(point, budget))
    }

    fn replica(&self, _: &CurvePoint, (): &(), rng: &mut dyn Rng) -> Result<Replica, Error> {
        thread_local!(static BUSY: Cell<bool> = const { Cell::new(false) });
        assert!(!BUSY.replace(true), "two units are stacked on one thread");
        self.log
            .most_at_once
            .fetch_max(self.log.running.fetch_add(1, SeqCst) + 1, SeqCst);
        (0..4)
            .into_par_iter()
            .for_each(|_| std::thread::sleep(Duration::from_micros(50)));
        self.log.running.fetch_sub(1, SeqCst);
        self.log.computed.fetch_add(1, SeqCst);
        BUSY.set(false);
        Ok(Replica::new(vec![rng.random_range(0.5..1.5)]))
    }
}

impl<const V: u32> Probe<V> {
    /// Runs with 100 bytes of memory, and keeps its checkpoint in `out`.
    fn finish(
        self,
        threads: usize,
        precision: f64,
        out: Option<&Path>,
    ) -> Result<(Point, Arc<Log>), Error> {
        let (log, panels) = (self.log.clone(), vec![PanelResults::default()]);
        let point = CurvePoint::new(Nu::new(1.0)?, &[Noise::new(0.1)?]);
        let workload = Workload {
            tasks: vec![Task::named("probe", self, point, Budget::new(precision)?)],
            outline: Results::new(String::new(), ().into(), FigureOptions::default(), panels),
            methods: Vec::new(),
            notices: Vec::new(),
        };
        let threads = Threads::new(Some(threads), 100.0)?;
        let run = Run {
            job: Job::load("quick").unwrap(),
            workload,
            options: &RunOptions {
                out: out.map(Into::into),
                ..RunOptions::default()
            },
            inputs: Vec::new(),
            threads,
        };
        let results = run.open(None)?.complete()?;
        Ok((results.panels[0].points[0].clone(), log))
    }
}

#[test]
fn top_ups_extend_the_same_replicas_and_are_bounded() {
    let point = |threads, precision| {
        Probe::<1>::default()
            .finish(threads, precision, None)
            .unwrap()
            .0
    };
    let (planned, topped_up) = (point(1, 0.5), point(4, 0.055));
    assert_eq!(planned.replicas, REPLICAS);
    assert!(topped_up.replicas > REPLICAS && topped_up.std_error < 0.055 * topped_up.error);
    assert!(topped_up.batch_means.starts_with(&planned.batch_means));
    assert_eq!(topped_up, point(1, 0.055));
    assert_eq!(point(4, 1e-6).replicas, REPLICAS * 81);
}

#[test]
fn units_under_way_stay_within_the_memory() {
    let run = |bytes| {
        Probe::<1> {
            bytes,
            ..Probe::default()
        }
        .finish(6, 0.5, None)
    };
    let most_at_once = |bytes| run(bytes).unwrap().1.most_at_once.load(SeqCst);
    assert!(most_at_once(30.0) <= 2);
    assert_eq!(most_at_once(90.0), 1);
    assert!(run(101.0).is_err_and(|error| error.kind() == crate::ErrorKind::Memory));
}

#[test]
fn saved_units_are_reused_until_the_solver_raises_its_version() {
    let folder = tempfile::tempdir().unwrap();
    let out = Some(folder.path());
    let computed = [
        Probe::<1>::default().finish(1, 0.5, out),
        Probe::<1>::default().finish(1, 0.5, out),
        Probe::<2>::default().finish(1, 0.5, out),
    ];
    let computed = computed.map(|run| run.unwrap().1.computed.load(SeqCst));
    assert_eq!(computed, [REPLICAS, 0, REPLICAS]);
}
