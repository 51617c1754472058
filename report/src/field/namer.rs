//! From the numbers in a field capture to real names.

use dexlathe_capture::field::{Frame, Incident, NameKey, Objects};
use dexlathe_symbols::{self as symbols, DexMethod, Mapping, Position, Size, Symbols, push_java_type};
use foldhash::HashMap;

use crate::Error;
use crate::agent::Place;

/// Stands for frames of the platform's that the app does not call directly, so that no name is known.
const PLATFORM: &str = "[platform]";
const UNKNOWN: &str = "[unknown]";
/// Stands for the parameters of a method whose overloads cannot be told apart.
const ANY_PARAMETERS: &str = "...";

/// What the runtime and the framework throw, which an app need not mention.
const EXCEPTIONS: &str = "android.content.ActivityNotFoundException android.content.res.Resources$NotFoundException \
    android.database.sqlite.SQLiteException android.os.DeadObjectException android.os.NetworkOnMainThreadException \
    android.os.TransactionTooLargeException android.view.WindowManager$BadTokenException \
    java.lang.AbstractMethodError java.lang.ArithmeticException java.lang.ArrayIndexOutOfBoundsException \
    java.lang.ArrayStoreException java.lang.ClassCastException java.lang.ClassNotFoundException \
    java.lang.IllegalArgumentException java.lang.IllegalStateException java.lang.IndexOutOfBoundsException \
    java.lang.NegativeArraySizeException java.lang.NoClassDefFoundError java.lang.NoSuchFieldError \
    java.lang.NoSuchMethodError java.lang.NullPointerException java.lang.NumberFormatException \
    java.lang.OutOfMemoryError java.lang.RuntimeException java.lang.SecurityException java.lang.StackOverflowError \
    java.lang.StringIndexOutOfBoundsException java.lang.UnsatisfiedLinkError java.lang.VerifyError \
    java.lang.UnsupportedOperationException java.util.ConcurrentModificationException \
    java.util.NoSuchElementException java.util.concurrent.TimeoutException";

/// Names the frames, classes and sites of one build. Making one reads the whole symbol file, so keep it.
pub struct Namer {
    symbols: Symbols,
    mapping: Mapping,
    /// Each of the symbol file's DEX methods, by its key.
    methods: Vec<(NameKey, u32)>,
    /// For each class, one of its methods.
    classes: HashMap<NameKey, u32>,
}

/// An allocation site under its real names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SiteName {
    /// Where it was written.
    pub place: Place,
    /// What it allocates.
    pub type_name: String,
    size: Size,
}

impl SiteName {
    /// The size of some of its objects.
    pub fn bytes(&self, objects: Objects) -> u64 {
        match self.size {
            Size::Exact(each) | Size::AtLeast(each) => objects.count.saturating_mul(each.into()),
            Size::Array => objects.array_bytes,
        }
    }
}

impl Namer {
    /// Indexes a symbol file.
    pub fn new(symbols: &Symbols) -> Result<Self, Error> {
        let (mut methods, mut classes, mut class) = (Vec::new(), HashMap::default(), String::new());
        for at in 0..symbols.dex_method_count() as u32 {
            let Some(method) = symbols.dex_method(at) else { continue };
            class.clear();
            push_java_type(&mut class, method.class, |_| None);
            methods.push((NameKey::method(&class, method.name), at));
            classes.insert(NameKey::class(&class), at);
        }
        methods.sort_unstable();
        Ok(Self { symbols: symbols.clone(), mapping: symbols.mapping()?, methods, classes })
    }

    /// The symbol file.
    pub fn symbols(&self) -> &Symbols {
        &self.symbols
    }

    /// The source's frames that one of the app's stands for, innermost first: R8 may have inlined several.
    pub fn frame(&self, frame: Frame) -> Vec<Place> {
        let rest = &self.methods[self.methods.partition_point(|&(key, _)| key < frame.method)..];
        let named = rest.iter().take_while(|&&(key, _)| key == frame.method);
        let mut overloads: Vec<_> = named.filter_map(|&(_, at)| self.symbols.dex_method(at)).collect();
        let has_line =
            |method: &DexMethod| method.lines.is_some_and(|[low, high]| (low..=high).contains(&frame.line));
        for is_likelier in [&has_line as &dyn Fn(&DexMethod) -> bool, &|method| !method.types.is_empty()] {
            if overloads.iter().any(is_likelier) {
                overloads.retain(is_likelier);
            }
        }
        let Some(found) = overloads.first() else {
            return vec![Place::stand_in(if frame.is_platform { PLATFORM } else { UNKNOWN })];
        };
        let class = self.mapping.class(found.class, found.file);
        let mut types = found.types.split(',');
        let returns = types.next().unwrap_or_default();
        // Without lines, ART reports offsets in their place.
        let (first, position) = match found.lines {
            Some([low, _]) => (Position::Line(low), Position::Line(frame.line)),
            None => (Position::Pc(0), Position::Pc(frame.line)),
        };
        let method = class.method(found.name, types, returns, first);
        let is_certain = overloads.len() == 1 && !found.types.is_empty();
        let frames = method.stack(position).map(|mut frame| {
            if !is_certain {
                frame.method.parameters = ANY_PARAMETERS;
            }
            Place::of(frame)
        });
        frames.collect()
    }

    /// A stack, innermost first. Nameless frames of the platform's that follow each other become one.
    pub fn stack(&self, frames: &[Frame]) -> Vec<Place> {
        let mut places: Vec<_> = frames.iter().flat_map(|&frame| self.frame(frame)).collect();
        places.dedup_by(|next, place| next.method == PLATFORM && place.method == PLATFORM);
        places
    }

    /// What [`Incident::cause`] blames, unless only the platform ran.
    pub fn cause(&self, incident: &Incident) -> Option<Place> {
        self.frame(incident.cause()?).into_iter().next()
    }

    /// The class of an exception.
    pub fn class(&self, key: NameKey) -> String {
        let own = self.classes.get(&key).and_then(|&at| self.symbols.dex_method(at));
        own.map(|method| self.mapping.type_name(method.class)).unwrap_or_else(|| {
            EXCEPTIONS.split(' ').find(|class| NameKey::class(class) == key).unwrap_or(UNKNOWN).to_owned()
        })
    }

    /// An allocation site.
    pub fn site(&self, id: u32) -> SiteName {
        match self.symbols.site(symbols::SiteId(id)) {
            Some(site) => {
                SiteName { place: Place::of(site.frame), type_name: site.type_name.into(), size: site.size }
            }
            None => {
                SiteName { place: Place::stand_in(UNKNOWN), type_name: UNKNOWN.into(), size: Size::Array }
            }
        }
    }
}
