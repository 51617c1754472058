//! Finding the captures and the symbol file, which are known by their first bytes, and reading them.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use dexlathe_capture::field::{self, FieldCapture};
use dexlathe_capture::{self as capture, Capture};
use dexlathe_files::Input;
use dexlathe_symbols::Symbols;
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use crate::field::{Namer, Recorded};
use crate::{Error, limits};

/// The captures of one build, and its symbol file.
#[derive(Debug)]
pub struct Sources {
    /// In the order in which they began.
    pub(crate) captures: Vec<Source>,
    /// None if only the agent ran, whose captures have their own names.
    pub(crate) symbols: Option<Symbols>,
    /// The files that could not be read, in words.
    pub(crate) damage: Vec<String>,
    /// The copies that were passed over, in words.
    pub(crate) notes: Vec<String>,
    /// What else there is to know, if the captures are a field build's.
    pub(crate) field: Option<Recorded>,
    files: Vec<PathBuf>,
}

#[derive(Debug)]
pub(crate) struct Source {
    pub path: PathBuf,
    pub capture: Capture,
    pub run: usize,
}

impl Source {
    pub fn is_agent_only(&self) -> bool {
        self.capture.build_id == [0; 16] && self.capture.agent.is_some()
    }
}

impl Sources {
    /// Reads the captures in `places`, which are files or folders.
    ///
    /// The symbol file is whichever of `symbols` fits them. If none is given, it is looked for among them.
    pub fn open(places: &[PathBuf], symbols: &[PathBuf]) -> Result<Self, Error> {
        Self::read(places, symbols, true)
    }

    /// Like [`open`](Self::open), but the captures of one build will do without a symbol file.
    pub(crate) fn open_unless_unnamed(places: &[PathBuf]) -> Result<Self, Error> {
        Self::read(places, &[], false)
    }

    fn read(places: &[PathBuf], symbols: &[PathBuf], needs_names: bool) -> Result<Self, Error> {
        let mut found = Found::default();
        for place in places {
            found.visit(place, 0)?;
        }
        if !found.field_captures.is_empty() {
            return Self::open_field(found, symbols);
        }
        let (mut damage, mut notes) = (Vec::new(), Vec::new());
        let mut captures = read_captures(&found.captures, &mut damage, &mut notes)?;
        if captures.is_empty() {
            let places: Vec<_> = places.iter().map(|place| place.display().to_string()).collect();
            return Err(Error::NoCaptures { places: places.join(", ") });
        }
        captures.sort_by_key(|source| source.capture.process.start_unix_ns);
        number_runs(&mut captures);

        let probed = captures.iter().filter(|source| !source.is_agent_only());
        let builds: Vec<_> = probed.map(|source| (&*source.path, source.capture.build_id)).collect();
        let candidates = found.candidates(symbols, &captures[0].path);
        let is_one_build = builds.array_windows().all(|[a, b]| a.1 == b.1);
        let chosen = match (!builds.is_empty()).then(|| choose_symbols(&candidates, &builds)).transpose() {
            Err(Error::NoSymbols { .. } | Error::OtherBuild { .. }) if is_one_build && !needs_names => None,
            chosen => chosen?,
        };
        Ok(Self { captures, symbols: chosen, damage, notes, field: None, files: found.files(candidates) })
    }

    /// Takes captures of the field build that `namer` is for. Errors call them `name`.
    pub fn of_field(captures: Vec<FieldCapture>, namer: &Namer, name: &Path) -> Result<Self, Error> {
        let symbols = namer.symbols();
        if captures.iter().any(|capture| capture.build_id != symbols.build_id()) {
            return Err(Error::OtherBuild { capture: name.to_owned(), other: symbols.path().to_owned() });
        }
        let (runs, field) = crate::field::convert(captures, namer);
        if runs.is_empty() {
            return Err(Error::NoCaptures { places: name.display().to_string() });
        }
        let sources =
            runs.into_iter().zip(0..).map(|(capture, run)| Source { path: name.to_owned(), capture, run });
        Ok(Self {
            captures: sources.collect(),
            symbols: Some(symbols.clone()),
            damage: Vec::new(),
            notes: vec![crate::field::summary::NOTE.into()],
            field: Some(field),
            files: Vec::new(),
        })
    }

    fn open_field(found: Found, symbols: &[PathBuf]) -> Result<Self, Error> {
        let paths = &found.field_captures;
        if let Some(ordinary) = found.captures.first() {
            return Err(Error::OtherBuild { capture: ordinary.clone(), other: paths[0].clone() });
        }
        let read = |path: &PathBuf| {
            FieldCapture::read(&Input::open(path)?)
                .map_err(|cause| Error::FieldCapture { path: path.clone(), cause })
        };
        let captures = paths.iter().map(read).collect::<Result<Vec<_>, _>>()?;
        let builds: Vec<_> = paths.iter().zip(&captures).map(|(path, own)| (&**path, own.build_id)).collect();
        let candidates = found.candidates(symbols, &paths[0]);
        let namer = Namer::new(&choose_symbols(&candidates, &builds)?)?;
        let sources = Self::of_field(captures, &namer, &paths[0])?;
        Ok(Self { files: found.files(candidates), ..sources })
    }

    /// Like [`open`](Self::open) for one side of a comparison, where `symbols` may all be the other side's.
    pub fn open_side(place: &Path, symbols: &[PathBuf]) -> Result<Self, Error> {
        let places = [place.to_owned()];
        Self::open(&places, symbols).or_else(|error| match error {
            Error::OtherBuild { .. } => Self::open(&places, &[]).map_err(|_| error),
            error => Err(error),
        })
    }

    /// The captures, in the order in which they began.
    pub fn captures(&self) -> impl Iterator<Item = &Capture> {
        self.captures.iter().map(|source| &source.capture)
    }

    /// Their symbol file, unless only the agent ran.
    pub fn symbols(&self) -> Option<&Symbols> {
        self.symbols.as_ref()
    }

    /// Whether they are a field build's, and so hold samples and not counts.
    pub fn is_field(&self) -> bool {
        self.field.is_some()
    }

    /// Parts the captures by the run of the app that they belong to.
    pub fn into_runs(self) -> Vec<Self> {
        let mut runs: Vec<Vec<Source>> = Vec::new();
        for source in self.captures {
            runs.resize_with(source.run + 1, Vec::new);
            runs[source.run].push(source);
        }
        let run = |captures| Self {
            captures,
            symbols: self.symbols.clone(),
            damage: self.damage.clone(),
            notes: self.notes.clone(),
            field: None,
            files: Vec::new(),
        };
        runs.into_iter().map(run).collect()
    }

    /// Every capture and symbol file that was found, none of which an output should replace.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }
}

#[derive(Default)]
struct Found {
    captures: Vec<PathBuf>,
    field_captures: Vec<PathBuf>,
    symbols: Vec<PathBuf>,
    seen: HashSet<PathBuf>,
}

impl Found {
    /// The symbol files to choose from: those `given`, or else those found, or else those beside `capture`.
    fn candidates(&self, given: &[PathBuf], capture: &Path) -> Vec<PathBuf> {
        let known = [given, &self.symbols].into_iter().find(|paths| !paths.is_empty());
        known.map_or_else(|| symbol_files_beside(capture), <[_]>::to_vec)
    }

    fn files(self, candidates: Vec<PathBuf>) -> Vec<PathBuf> {
        [self.captures, self.field_captures, self.symbols, candidates].concat()
    }

    fn visit(&mut self, path: &Path, depth: usize) -> Result<(), Error> {
        let at = || dexlathe_files::Error::at(path);
        let is_named = depth == 0;
        if !is_named && !path.is_file() && !path.is_dir()
            || !self.seen.insert(path.canonicalize().map_err(at())?)
        {
            return Ok(());
        }
        if path.is_dir() {
            if depth == limits::FOLDER_DEPTH {
                return Err(at()(io::Error::other("folders are nested too deeply")).into());
            }
            return entries(path).map_err(at())?.iter().try_for_each(|entry| self.visit(entry, depth + 1));
        }
        let start = first_bytes(path).map_err(at())?;
        let claims = |extension| dexlathe_files::has_extension(path, extension);
        if Symbols::recognises(&start) {
            self.symbols.push(path.to_owned());
        } else if start.starts_with(&capture::layout::MAGIC) || claims(capture::EXTENSION) {
            self.captures.push(path.to_owned());
        } else if FieldCapture::recognises(&start) || claims(field::EXTENSION) {
            self.field_captures.push(path.to_owned());
        } else if is_named {
            return Err(Error::Capture { path: path.to_owned(), cause: capture::Error::NotACapture });
        }
        Ok(())
    }
}

fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

fn first_bytes(path: &Path) -> io::Result<Vec<u8>> {
    if !path.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    let mut start = Vec::new();
    File::open(path)?.take(1024).read_to_end(&mut start)?;
    Ok(start)
}

fn symbol_files_beside(capture: &Path) -> Vec<PathBuf> {
    let folder = capture.parent().filter(|folder| !folder.is_empty()).unwrap_or(Path::new("."));
    let mut paths = entries(folder).unwrap_or_default();
    paths.retain(|path| first_bytes(path).is_ok_and(|start| Symbols::recognises(&start)));
    paths
}

/// Reads each process once. A file that yields nothing is passed over, unless all are like that.
fn read_captures(
    paths: &[PathBuf],
    damage: &mut Vec<String>,
    notes: &mut Vec<String>,
) -> Result<Vec<Source>, Error> {
    let results: Vec<_> =
        paths.par_iter().map(|path| Input::open(path).map(|file| Capture::read(&file))).collect();
    let (mut sources, mut first_failure) = (Vec::<Source>::new(), None);
    let mut by_process = HashMap::default();
    for (path, result) in paths.iter().cloned().zip(results) {
        let mut source = match result? {
            Ok(capture) => Source { path, capture, run: 0 },
            Err(cause @ capture::Error::Version(_)) => return Err(Error::Capture { path, cause }),
            Err(cause) => {
                let failure = Error::Capture { path, cause };
                damage.push(format!("Damaged, and left out: {failure}."));
                first_failure.get_or_insert(failure);
                continue;
            }
        };
        let capture::Process { pid, start_unix_ns, duration_ns, .. } = source.capture.process;
        let position =
            *by_process.entry((source.capture.build_id, pid, start_unix_ns)).or_insert(sources.len());
        match sources.get_mut(position).filter(|_| start_unix_ns != 0) {
            None => sources.push(source),
            Some(twin) => {
                let kept = &twin.capture;
                if (source.capture.damage.is_empty(), duration_ns)
                    > (kept.damage.is_empty(), kept.process.duration_ns)
                {
                    std::mem::swap(twin, &mut source);
                }
                let (left, kept) = (source.path.display(), twin.path.display());
                notes.push(format!("{left} is left out, as it records the same process as {kept}."));
            }
        }
    }
    first_failure.filter(|_| sources.is_empty()).map_or(Ok(sources), Err)
}

/// Each start of the app's main process begins a run. Android names the others `package:suffix`.
fn number_runs(captures: &mut [Source]) {
    let names = captures.iter().map(|source| &source.capture.process.name);
    let main = names.min_by_key(|name| name.contains(':')).cloned().unwrap_or_default();
    let mut started = 0usize;
    let mut latest = None;
    for source in captures {
        if source.capture.process.name == main {
            // An agent that was attached from outside has a capture of its own, beside the probes'.
            let (pid, is_agent) = (source.capture.process.pid, source.is_agent_only());
            started += usize::from(latest.replace((pid, is_agent)) != Some((pid, !is_agent)));
        }
        source.run = started.saturating_sub(1);
    }
}

/// `captures` has each one's path and build id, and is not empty.
fn choose_symbols(candidates: &[PathBuf], captures: &[(&Path, [u8; 16])]) -> Result<Symbols, Error> {
    let candidates = candidates.iter().map(|path| Symbols::open(path)).collect::<Result<Vec<_>, _>>()?;
    let fitting = |&(_, build_id): &_| candidates.iter().find(|own| own.build_id() == build_id);
    let Some(chosen) = captures.iter().rev().find_map(fitting).or(candidates.first()) else {
        return Err(Error::NoSymbols { capture: captures[0].0.to_owned() });
    };
    match captures.iter().find(|&&(_, build_id)| build_id != chosen.build_id()) {
        Some(&(odd, _)) => {
            Err(Error::OtherBuild { capture: odd.to_owned(), other: chosen.path().to_owned() })
        }
        None => Ok(chosen.clone()),
    }
}
