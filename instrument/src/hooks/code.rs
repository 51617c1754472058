//! The user's classes, and the hooks among their methods.

use std::path::{Path, PathBuf};

use dexlathe_apk::App;
use dexlathe_dex::{Access, Dex, Importer, MethodId, Pools, Version};
use dexlathe_files::has_extension;
use dexlathe_smali_lite::{Assembly, Source};

use super::rules::Advice;
use crate::Error;

/// The types of a method, as descriptors.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Signature {
    pub parameters: Vec<String>,
    pub returns: String,
}

impl Signature {
    pub fn of(pools: &Pools<'_>, method: MethodId) -> Self {
        let (proto, descriptor) =
            (&pools[pools[method].proto], |ty| pools.descriptor(ty).to_str().into_owned());
        Self {
            parameters: proto.parameters.iter().copied().map(descriptor).collect(),
            returns: descriptor(proto.returns),
        }
    }
}

/// A public static method that an [`Advice`] names.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Hook {
    /// A descriptor.
    pub class: String,
    pub name: String,
    pub signature: Signature,
}

/// Reads DEX files, jars of them, smali files and folders of those. Also gives each file that it has read.
pub(super) fn load(paths: &[PathBuf]) -> Result<(Dex<'static>, Vec<PathBuf>), Error> {
    let is_text = |path: &&PathBuf| path.is_dir() || has_extension(path, "smali");
    let (texts, binaries): (Vec<_>, Vec<_>) = paths.iter().partition(is_text);
    let (mut all, mut read) = (Dex::new(Version::V035), Vec::new());
    for path in binaries {
        let app = App::open(path)?;
        let code = app.code()?;
        let files = code.models()?;
        if files.is_empty() {
            return Err(Error::unfit(path, "has no DEX code; d8 makes that from class files"));
        }
        files.into_iter().try_for_each(|file| merge(&mut all, file.dex, path))?;
        read.push(path.clone());
    }
    if let Some(first) = texts.first() {
        let sources = Source::find(&texts)?;
        read.extend(sources.iter().filter_map(Source::path).map(Path::to_owned));
        let assembly = Assembly::new(&sources)?;
        if let Some(rejection) = assembly.rejections(&[], |_| true)?.shown.first() {
            return Err(Error::pass(rejection.to_string()));
        }
        merge(&mut all, assembly.dex, first)?;
    }
    Ok((all, read))
}

fn merge(all: &mut Dex<'static>, more: Dex<'_>, path: &Path) -> Result<(), Error> {
    all.version = all.version.max(more.version);
    let mut known: foldhash::HashSet<_> = all.classes.iter().map(|class| class.ty).collect();
    let mut importer = Importer::new(&more.pools, &mut all.pools);
    for class in more.classes {
        let name = more.pools.descriptor(class.ty);
        let class = importer.class(class).map_err(|cause| Error::unfit(path, cause))?;
        if !known.insert(class.ty) {
            return Err(Error::unfit(
                path,
                format_args!("defines {name}, as another of the hooks' files does"),
            ));
        }
        all.classes.push(class);
    }
    Ok(())
}

/// The overloads that `advice` names, or why there is none.
pub(super) fn overloads(code: &Dex<'_>, advice: &Advice) -> Result<Vec<Hook>, String> {
    let Dex { pools, classes, .. } = code;
    // Source code writes a nested class as `Hooks.Inner`.
    let plain = |name: &str| name.replace(['/', '$'], ".");
    let wanted = format!("L{};", plain(&advice.class));
    let class = classes.iter().find(|class| plain(&pools.descriptor(class.ty).to_str()) == wanted);
    let class = class.ok_or_else(|| format!("the hooks' code has no class {} of its own", advice.class))?;
    let mut named =
        class.methods.iter().filter(|method| pools.string(pools[method.id].name) == &*advice.name).peekable();
    if named.peek().is_none() {
        return Err(format!("{} has no method `{}`", advice.class, advice.name));
    }
    let hooks =
        named.filter(|method| method.access.contains(Access::PUBLIC | Access::STATIC)).map(|method| Hook {
            class: pools.descriptor(class.ty).to_str().into_owned(),
            name: advice.name.clone(),
            signature: Signature::of(pools, method.id),
        });
    Some(hooks.collect::<Vec<_>>())
        .filter(|hooks| !hooks.is_empty() && class.access.contains(Access::PUBLIC))
        .ok_or_else(|| "a hook must be a public static method of a public class".into())
}
