//! Passes: changes to an app's methods, which run in the pipeline that our own probes run in.
//!
//! A [`Pass`] is called in three steps:
//!
//! | step | sees | runs |
//! |---|---|---|
//! | [`survey`](Pass::survey) | the whole [`Program`], to which it can add classes | once |
//! | [`prepare`](Pass::prepare) | one DEX [`File`], in which it names what it will call | for all files at once |
//! | [`method`](Pass::method) | one [`Method`], and its [`Editor`](dexlathe_dex::edit::Editor) | on all cores |
//!
//! A method is decoded and encoded once, however many passes change it, so each pass sees the original code. The
//! first pass's calls are the outermost, and our probes the innermost. The pipeline then verifies the method,
//! splits a file that is full, carries the baseline profile over and signs the app.
//!
//! ```
//! use dexlathe_instrument::dex::{self, MethodId, edit::Call};
//! use dexlathe_instrument::pass::{File, Method, Pass};
//! use dexlathe_instrument::{Error, Job, Options};
//!
//! /// Has each `main` print the stack that it was called from.
//! struct DumpStack;
//!
//! impl Pass for DumpStack {
//!     type Prepared = MethodId;
//!
//!     fn prepare(&self, file: &mut File) -> Result<MethodId, Error> {
//!         Ok(file.pools().parse_method("Ljava/lang/Thread;->dumpStack()V")?)
//!     }
//!
//!     fn method(&self, &dump: &MethodId, method: &mut Method) -> dex::Result<()> {
//!         if method.name().name == "main" {
//!             method.editor()?.on_entry(Call::new(dump, []));
//!         }
//!         Ok(())
//!     }
//! }
//!
//! # let folder = tempfile::tempdir()?;
//! # let input = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/app/demo.apk");
//! # let output = folder.path().join("out.apk");
//! let options = Options::without_probes();
//! # let mut options = options;
//! # options.signing.key = dexlathe_apk::KeyChoice::Unsigned;
//! let summary = Job::new(&input, &output).with(DumpStack).run(&options)?;
//! assert_eq!(summary.methods.instrumented, 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod file;
mod method;
mod program;

pub use file::File;
pub use method::Method;
pub(crate) use program::{Additions, with_class_names, with_method_names};
pub use program::{Defined, Program, stored_code};

use crate::Error;

/// Classes for each task. It is fixed, so that the symbol file does not depend on the number of threads.
pub(crate) const CLASSES_PER_TASK: usize = 64;

/// A change to an app's methods. For the same output from any number of threads, nothing that it does to one
/// file or method may depend on the order in which it sees them.
pub trait Pass: Send + Sync {
    /// What it keeps for each DEX file: mostly the ids of the methods that it calls.
    type Prepared: Sync;

    /// Looks at the whole app before anything changes. An error ends the job.
    fn survey(&mut self, _program: &mut Program<'_>) -> Result<(), Error> {
        Ok(())
    }

    /// Adds to a file what its methods will name. What stays unused is not written. An error ends the job.
    fn prepare(&self, file: &mut File<'_, '_>) -> Result<Self::Prepared, Error>;

    /// Looks at a method that has code, and perhaps queues changes. After an error the method keeps its body, and
    /// the summary lists it as skipped.
    fn method(&self, prepared: &Self::Prepared, method: &mut Method<'_>) -> dexlathe_dex::Result<()>;
}

/// Lends a pass to a job, to read what it has gathered afterwards.
impl<P: Pass> Pass for &mut P {
    type Prepared = P::Prepared;

    fn survey(&mut self, program: &mut Program<'_>) -> Result<(), Error> {
        P::survey(self, program)
    }

    fn prepare(&self, file: &mut File<'_, '_>) -> Result<P::Prepared, Error> {
        P::prepare(self, file)
    }

    fn method(&self, prepared: &P::Prepared, method: &mut Method<'_>) -> dexlathe_dex::Result<()> {
        P::method(self, prepared, method)
    }
}

/// A pass that is ready for the methods of one file.
pub(crate) type Visitor<'v> = Box<dyn Fn(&mut Method<'_>) -> dexlathe_dex::Result<()> + Sync + 'v>;

/// A [`Pass`] of any type.
pub(crate) trait AnyPass: Send + Sync {
    fn start(&mut self, program: &mut Program<'_>) -> Result<(), Error>;

    fn visitor(&self, file: &mut File<'_, '_>) -> Result<Visitor<'_>, Error>;
}

impl<P: Pass> AnyPass for P {
    fn start(&mut self, program: &mut Program<'_>) -> Result<(), Error> {
        self.survey(program)
    }

    fn visitor(&self, file: &mut File<'_, '_>) -> Result<Visitor<'_>, Error> {
        let prepared = self.prepare(file)?;
        Ok(Box::new(move |method| self.method(&prepared, method)))
    }
}

/// The passes of a job, the outermost first.
#[derive(Default)]
pub struct Passes<'p>(pub(crate) Vec<Box<dyn AnyPass + 'p>>);

impl<'p> Passes<'p> {
    /// Adds a pass inside the others.
    pub fn push(&mut self, pass: impl Pass + 'p) {
        self.0.push(Box::new(pass));
    }
}
