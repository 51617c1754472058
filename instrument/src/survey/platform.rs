//! What we know of the platform's methods: which are brief, and which may block.
//!
//! A row is some classes and some of their methods, each list parted by spaces. A name that ends in `*` stands
//! for all that start so. A call names the class that the compiler saw, so subclasses have to be listed too.

use dexlathe_symbols::CallKind::{self, *};

use super::callees::Speed;

/// These take nanoseconds.
#[rustfmt::skip]
const BRIEF: &[(&str, &str, &str)] = &[
    ("java/lang/", "Object", "<init> equals getClass hashCode"),
    ("java/lang/", "Math Boolean Byte Character Short Integer Long Float Double Number", "*"),
    ("java/lang/", "Enum", "<init> name ordinal"),
    ("java/lang/", "Class", "cast getComponentType isArray isAssignableFrom isInstance isInterface isPrimitive"),
    ("java/lang/", "String CharSequence", "charAt codePointAt endsWith equals equalsIgnoreCase hashCode isEmpty \
        length startsWith"),
    ("java/lang/", "StringBuilder", "<init> append appendCodePoint charAt length setLength toString"),
    ("java/lang/", "Thread", "currentThread"),
    ("java/lang/", "ThreadLocal", "get set"),
    ("java/util/", "Objects", "equals hashCode requireNonNull"),
    ("java/util/", "AbstractCollection AbstractList AbstractSet AbstractMap", "<init>"),
    ("java/util/", "Arrays", "binarySearch"),
    ("java/util/", "Collections", "empty* singleton* unmodifiable*"),
    ("java/util/", "Collection List ArrayList", "add get isEmpty iterator set size"),
    ("java/util/", "Deque Queue ArrayDeque Stack", "empty isEmpty peek* pop push size"),
    ("java/util/", "Map HashMap LinkedHashMap", "containsKey get isEmpty put remove size"),
    ("java/util/", "Set HashSet LinkedHashSet", "add contains isEmpty iterator remove size"),
    ("java/util/", "Iterator", "hasNext next"),
    ("java/util/", "Map$Entry", "getKey getValue"),
    ("java/util/concurrent/", "ConcurrentMap ConcurrentHashMap", "containsKey get"),
    ("java/util/concurrent/atomic/", "AtomicBoolean AtomicInteger AtomicLong AtomicReference*", "*"),
    ("android/text/", "TextUtils", "equals isEmpty"),
    ("android/util/", "SparseArray SparseIntArray LongSparseArray", "get keyAt size valueAt"),
];

/// These are brief when given one character or byte: whoever writes a lot in that way does so in a loop.
const BRIEF_FOR_ONE: &[(&str, &str, &str)] = &[
    ("java/io/", "Writer BufferedWriter StringWriter", "append write"),
    ("java/lang/", "Appendable", "append"),
];

/// What code calls to make an exception and its message.
const DESCRIBING: &[(&str, &str, &str)] = &[
    ("java/lang/", "String StringBuilder StringBuffer", "*"),
    ("java/lang/", "Class", "getCanonicalName getName getSimpleName toString"),
    ("java/lang/", "Object Enum", "toString"),
    ("java/util/", "Arrays", "toString"),
];

/// The first row that matches counts.
#[rustfmt::skip]
const BLOCKING: &[(CallKind, (&str, &str, &str))] = &[
    (Binder, ("android/os/", "IBinder Binder Messenger", "pingBinder send transact")),
    (Binder, ("android/content/", "ContentResolver ContentProviderClient", "acquire* applyBatch bulkInsert call \
        delete getType insert notifyChange open* query registerContentObserver update")),
    (Binder, ("android/content/pm/", "PackageManager", "check* get* has* query* resolve* set*")),
    (Binder, ("android/accounts/", "AccountManager", "add* blocking* getAccounts* getPassword getUserData peek* set*")),
    (Binder, ("android/app/", "ActivityManager AlarmManager NotificationManager", "cancel* create* get* notify set*")),
    (Binder, ("android/app/", "PendingIntent", "getActivit* getBroadcast getForegroundService getService send")),
    (Binder, ("android/app/job/", "JobScheduler", "*")),
    (Binder, ("android/", "net/ConnectivityManager net/wifi/WifiManager telephony/TelephonyManager \
        location/LocationManager media/AudioManager content/ClipboardManager", "get* is* register* request* set*")),
    (Binder, ("android/provider/", "Settings$*", "get* put*")),
    (Binder, ("android/", CONTEXTS, "bindService registerReceiver sendBroadcast sendOrderedBroadcast startActivit* \
        startForegroundService startService stopService unbindService unregisterReceiver")),

    (Database, ("android/database/sqlite/", "SQLiteDatabase", "beginTransaction* close compileStatement delete* \
        endTransaction exec* insert* open* query* rawQuery* replace* update*")),
    (Database, ("android/database/sqlite/", "SQLiteOpenHelper", "getReadableDatabase getWritableDatabase")),
    (Database, ("android/database/sqlite/", "SQLiteStatement", "execute* simpleQuery*")),
    // These run the query.
    (Database, ("android/database/", "Cursor sqlite/SQLiteCursor", "getCount move*")),
    (Database, ("android/database/", "DatabaseUtils", "longForQuery queryNumEntries stringForQuery")),
    (Database, ("android/", CONTEXTS, "deleteDatabase openOrCreateDatabase")),

    (Inflation, ("android/view/", "LayoutInflater MenuInflater View ViewStub", "inflate")),
    (Inflation, ("android/", "app/Activity app/Dialog view/Window", "setContentView")),

    (Network, ("java/net/", "InetAddress", "getAllByName getByName getCanonicalHostName getHostName getLocalHost \
        isReachable")),
    (Network, ("java/net/", "URL", "getContent openStream")),
    (Network, ("", "java/net/URLConnection java/net/HttpURLConnection javax/net/ssl/HttpsURLConnection", "connect \
        getContent* getHeaderField* getInputStream getOutputStream getResponse*")),
    (Network, ("", "java/net/Socket java/net/ServerSocket java/net/DatagramSocket javax/net/ssl/SSLSocket \
        android/net/LocalSocket", "<init> accept connect receive send startHandshake")),
    (Network, ("javax/net/", "SocketFactory ssl/SSLSocketFactory", "createSocket")),
    (Network, ("java/nio/channels/", "SocketChannel ServerSocketChannel DatagramChannel Selector", "accept connect \
        read receive select send write")),

    (File, ("java/io/", "File", "can* create* delete exists getCanonical* getTotalSpace getFreeSpace getUsableSpace \
        isDirectory isFile lastModified length list* mkdir* renameTo set*")),
    (File, ("java/io/", "FileInputStream FileOutputStream FileReader FileWriter RandomAccessFile FileDescriptor",
        "<init> close flush length read* seek setLength skip sync write*")),
    (File, ("java/nio/", "file/Files", "*")),
    (File, ("java/nio/channels/", "FileChannel", "force lock map open read size transfer* truncate tryLock write")),
    (File, ("java/util/", "zip/ZipFile jar/JarFile", "<init> getInputStream")),
    (File, ("java/lang/", "System Runtime", "load loadLibrary")),
    (File, ("android/content/", "SharedPreferences$Editor", "commit")),
    (File, ("android/content/res/", "AssetManager Resources", "list open*")),
    (File, ("android/graphics/", "BitmapFactory Typeface", "createFrom* decodeFile* decodeResource* decodeStream")),
    (File, ("android/", CONTEXTS, "deleteFile getSharedPreferences openFileInput openFileOutput")),

    (Stream, ("java/io/", "InputStream OutputStream Reader Writer Buffered* Data* Filter* Object* InputStreamReader \
        OutputStreamWriter", "close flush read* skip* transferTo write*")),

    (Wait, ("java/", "lang/Thread util/concurrent/TimeUnit", "join sleep")),
    (Wait, ("android/os/", "SystemClock ConditionVariable AsyncTask", "block get sleep")),
    (Wait, ("java/util/concurrent/", "Future FutureTask CompletableFuture ForkJoinTask", "get join")),
    (Wait, ("java/util/concurrent/", "CountDownLatch CyclicBarrier Semaphore ExecutorService ThreadPoolExecutor \
        locks/Condition locks/LockSupport", "acquire* await* invokeAll invokeAny park*")),
    (Wait, ("java/util/concurrent/", "BlockingQueue ArrayBlockingQueue LinkedBlocking* SynchronousQueue", "put* take*")),
    (Wait, ("java/lang/", "Process", "waitFor")),

    (Lock, ("java/util/concurrent/locks/", "Lock Reentrant*", "lock lockInterruptibly")),
];

const CONTEXTS: &str = "content/Context content/ContextWrapper view/ContextThemeWrapper app/Activity \
    app/Application app/Service app/IntentService";

fn lists(list: &str, name: &str) -> bool {
    list.split(' ')
        .any(|listed| listed.strip_suffix('*').map_or(listed == name, |start| name.starts_with(start)))
}

fn has(&(package, classes, methods): &(&str, &str, &str), descriptor: &str, method: &str) -> bool {
    let class = descriptor.strip_prefix('L').and_then(|class| class.strip_suffix(';')?.strip_prefix(package));
    class.is_some_and(|class| lists(classes, class)) && lists(methods, method)
}

pub(super) fn speed(class: &str, method: &str, takes_one_character: impl FnOnce() -> bool) -> Speed {
    let is_in = |table: &[_]| table.iter().any(|row| has(row, class, method));
    if is_in(BRIEF) || is_in(BRIEF_FOR_ONE) && takes_one_character() {
        Speed::Brief
    } else if is_in(DESCRIBING) || class.ends_with("Exception;") || class.ends_with("Error;") {
        Speed::Describing
    } else {
        Speed::Unknown
    }
}

pub(super) fn kind(class: &str, method: &str) -> Option<CallKind> {
    BLOCKING.iter().find(|(_, row)| has(row, class, method)).map(|&(kind, _)| kind)
}
