//! A problem's kernels, compiled for the message update.

use crate::CavityError;
use crate::pencil::{DegreeRange, FIT_RESOLUTION, Pencil};
use crate::tasks::OrderedTasks;
use crate::update::{Both, Layout, Site};
use gpcurves_graphs::Graph;
use gpcurves_model::{Kernel, Laplacian, Noise, Normalisation, Observable, Problem, Tasks};

/// A fitted pencil rounds raw variances by about 1e-17, as measured for p = 3000 on a 3-regular tree.
/// Below this κ, rounding passes 1e-12 of the prior variance, and burn-in passes 1000 sweeps.
const LEAST_KAPPA: f64 = 1e-5;
/// The least raw posterior variance, a thousand times that rounding.
const LEAST_POSTERIOR: f64 = 1e-14;

/// The error that a fit aims at where it is magnified: by a teacher's data, which can lie where the
/// student's kernel is tiny, or by 1/σ² in the log loss and the evidence.
const FINE_FIT: f64 = 1e-12;
/// The largest block of several tasks. One update then takes 4 ms, and a point an hour.
const LARGEST_BLOCK: usize = 512;

/// The student's kernel and the teacher's, as pencils. Without a teacher the two are equal.
#[derive(Clone, Debug)]
pub(crate) struct Equations {
    pub kernels: [Kernel; 2],
    pub pencils: [Pencil; 2],
    pub layout: Layout,
    pub has_teacher: bool,
    pub true_noise: Option<Noise>,
    pub tasks: Option<OrderedTasks>,
    pub observable: Observable,
    /// Whether an edge's weight counts parallel edges of weight 1.
    pub has_parallel_edges: bool,
    /// The student's mean raw prior variance, roughly, if it is small enough to matter.
    small_kappa: Option<f64>,
    degrees: DegreeRange,
}

impl Equations {
    /// `teacher` holds the true kernel and, if it differs, the true noise.
    pub fn new(
        student: &Kernel,
        teacher: Option<(Kernel, Option<Noise>)>,
        degrees: DegreeRange,
    ) -> Result<Self, CavityError> {
        let goal = if teacher.is_some() { FINE_FIT } else { 1e-10 };
        let own = Pencil::new(student, degrees, goal)?;
        let teachers = teacher
            .map(|t| Pencil::new(&t.0, degrees, 1e-10))
            .transpose()?;
        Ok(Self {
            kernels: [*student, teacher.map_or(*student, |t| t.0)],
            layout: Layout::new(&own, teachers.as_ref()),
            pencils: [own.clone(), teachers.unwrap_or(own)],
            has_teacher: teacher.is_some(),
            true_noise: teacher.and_then(|t| t.1),
            tasks: None,
            observable: Observable::Error,
            has_parallel_edges: false,
            small_kappa: None,
            degrees,
        })
    }

    /// The equations of a whole problem, whose teacher is `teacher`.
    pub fn of(
        problem: &Problem,
        teacher: Option<(Kernel, Option<Noise>)>,
        degrees: DegreeRange,
    ) -> Result<Self, CavityError> {
        let mut equations = Self::new(problem.kernel(), teacher, degrees)?;
        equations.observe(problem.observable())?;
        if let Some(tasks) = problem.tasks() {
            equations.add_tasks(tasks, tasks.evolves())?;
        }
        Ok(equations)
    }

    /// Chooses the observable. Tasks and teachers already have a fine fit.
    pub fn observe(&mut self, observable: Observable) -> Result<(), CavityError> {
        self.observable = observable;
        if observable != Observable::Error && self.tasks.is_none() && !self.has_teacher {
            let pencil = Pencil::new(&self.kernels[0], self.degrees, FINE_FIT)?;
            (self.layout, self.pencils) = (Layout::new(&pencil, None), [pencil.clone(), pencil]);
        }
        Ok(())
    }

    /// Gives the block a border for each task. `apart` says whether their graphs differ.
    pub fn add_tasks(&mut self, tasks: &Tasks, apart: bool) -> Result<(), CavityError> {
        let tasks = OrderedTasks::new(tasks);
        let joint = match apart {
            false => {
                let pencil = Pencil::new(&self.kernels[0], self.degrees, FINE_FIT)?;
                self.pencils = [pencil.clone(), pencil];
                self.pencils[0].for_tasks(&tasks.factors())
            }
            true => {
                let (root, noise) = Pencil::with_root(&self.kernels[0], self.degrees, FINE_FIT)?;
                self.pencils = [root.clone(), root];
                self.pencils[0].for_graphs(&noise, &tasks.covariance)
            }
        };
        if joint.size() > LARGEST_BLOCK {
            return Err(CavityError::Unsupported(format!(
                "{} tasks with this kernel need blocks of size {}, and the cavity method's limit is \
                 {LARGEST_BLOCK}; use fewer tasks or a shorter random walk",
                joint.borders,
                joint.size()
            )));
        }
        (self.layout, self.tasks) = (Layout::new(&joint, None), Some(tasks));
        Ok(())
    }

    /// The same kernels for the target alone, which has the same prior variances.
    pub fn without_tasks(&self) -> Self {
        let teacher = self.has_teacher.then_some(&self.pencils[1]);
        Self {
            layout: Layout::new(&self.pencils[0], teacher),
            tasks: None,
            ..self.clone()
        }
    }

    /// The relative rounding noise that an iteration cannot get below.
    pub fn resolution(&self) -> f64 {
        if self.is_plain() { 1e-10 } else { 1e-7 }
    }

    /// The relative error that a fitted pencil leaves in a result.
    pub fn fit_error(&self) -> f64 {
        f64::from(self.pencils.iter().any(|pencil| pencil.fitted)) * self.resolution()
    }

    fn is_plain(&self) -> bool {
        !self.has_teacher && self.tasks.is_none() && !self.pencils[0].fitted
    }

    /// Refuses a fitted kernel whose mean raw prior variances, `means`, are close to rounding.
    pub fn accept(&mut self, means: Both) -> Result<(), CavityError> {
        for part in (0..2).filter(|&part| self.pencils[part].fitted) {
            self.pencils[part].resolves(&self.kernels[part], means[part], LEAST_KAPPA)?;
        }
        self.small_kappa = self.pencils[0].fitted.then_some(means[0]);
        Ok(())
    }

    /// Refuses noise so small that rounding would show in the result, at ν examples per node.
    ///
    /// No eigenvalue of the raw kernel passes 1, so the mean raw posterior variance is at least
    /// κ/(1 + ν/(σ² κ)), which is about σ² κ²/ν.
    pub fn check(&self, noises: &[Noise], nu: f64) -> Result<(), CavityError> {
        let needed = self
            .small_kappa
            .map_or(0.0, |k| LEAST_POSTERIOR * nu / (k * k));
        let smallest = match if self.is_plain() { 1e-8 } else { 1e-6 } {
            usual if usual >= needed => usual,
            _ => 1.0 / 10f64.powi(-needed.log10().ceil() as i32),
        };
        let mut variances = noises.iter().map(|noise| noise.get());
        match variances.find(|&noise| noise < smallest) {
            Some(noise) => Err(CavityError::NoiseTooSmall { noise, smallest }),
            None => Ok(()),
        }
    }

    pub fn is_local(&self, part: usize) -> bool {
        self.kernels[part].normalisation() == Normalisation::Local
    }

    /// A node without data, whose edge weights sum to `strength` in the two graphs.
    #[inline]
    pub fn site(&self, strength: Both) -> Site {
        Site {
            scale: [0, 1].map(|k| self.kernels[k].laplacian_scale(strength[k])),
            diagonal: [0, 1].map(|k| 1.0 - self.kernels[k].laplacian_diagonal(strength[k])),
            ..Site::default()
        }
    }

    /// The prior variance of an isolated node in a pencil's units. No fit could resolve it.
    pub fn isolated_prior(&self, part: usize) -> f64 {
        let kernel = &self.kernels[part];
        let ln_value = kernel.shape().ln_at(kernel.laplacian_diagonal(0.0));
        (ln_value - self.pencils[part].ln_scale).min(0.0).exp()
    }

    /// Checks a prior variance that something will be divided by.
    pub fn divisor(&self, part: usize, prior: f64) -> Result<f64, CavityError> {
        self.pencils[part].resolves(&self.kernels[part], prior, FIT_RESOLUTION)
    }

    /// Checks that the pencils hold on `graph`, whose like a user's sampler had not shown before.
    pub fn check_sample(&self, graph: &Graph) -> Result<(), CavityError> {
        let is_unbounded = |k: usize| {
            self.pencils[k].fitted && self.kernels[k].laplacian() == Laplacian::Combinatorial
        };
        if (0..2).any(is_unbounded) && graph.greatest_strength() > self.degrees.greatest {
            return Err(CavityError::unsupported(
                "a sampled graph has far larger degrees or weights than the first ones; use the normalised Laplacian",
            ));
        }
        Ok(())
    }

    /// Whether a prior variance might be too small for a fit. A built-in kernel is convex, so a node's prior
    /// variance is at least the kernel's value at that node's diagonal.
    pub fn may_not_resolve(&self) -> bool {
        let is_steep = |k: usize| {
            self.kernels[k].shape().is_custom()
                || self.kernels[k]
                    .shape()
                    .at(self.kernels[k].laplacian_diagonal(self.degrees.greatest))
                    < LEAST_KAPPA.sqrt()
        };
        (0..2).any(|k| self.pencils[k].fitted && is_steep(k))
    }

    /// ln κ of the student, from κ in the pencil's units. Only a graph without edges underflows.
    pub fn ln_kappa(&self, kappa: f64) -> f64 {
        let kernel = &self.kernels[0];
        match kappa {
            ..f64::MIN_POSITIVE => kernel.shape().ln_at(kernel.laplacian_diagonal(0.0)),
            _ => kappa.ln() + self.pencils[0].ln_scale,
        }
    }
}
