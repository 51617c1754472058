package dexlathe;

import android.util.Log;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.HashMap;

/**
 * The hooks behind {@code --log}, and a thread's open calls.
 *
 * <p>They run no method that the app could override, and let nothing that they throw reach it.
 */
public final class CallLog {
  private static final int MOST_CHARACTERS = 200;
  private static final int MOST_ELEMENTS = 16;
  private static final int MOST_INDENT = 40;

  private static boolean hasNoLogcat;
  private static FileOutputStream standardError;
  private static HashMap<String, String> realNames;

  private String[] methods = new String[8];
  private long[] starts = new long[8];
  private int depth;

  private CallLog() {}

  /** Whether the code came in a package. The instrumenter gives this its body. */
  static boolean isPackaged() {
    return false;
  }

  /** Each renamed class and its real name, all separated by slashes. The instrumenter gives this its body. */
  static String renamedClasses() {
    return "";
  }

  /** Logs a call. */
  public static void entered(String method, Object[] arguments) {
    try {
      CallLog log = current();
      int at = log.depth;
      if (at == log.starts.length) {
        log.methods = Arrays.copyOf(log.methods, 2 * at);
        log.starts = Arrays.copyOf(log.starts, 2 * at);
      }
      log.methods[at] = method;
      log.depth = at + 1;
      try {
        StringBuilder line = line(at, "-> ", method);
        for (int position = 0; position < arguments.length; position++) {
          show(line.append(position == 0 ? " with " : ", "), arguments[position], true);
        }
        print(line);
      } finally {
        log.starts[at] = System.nanoTime();
      }
    } catch (Throwable unheard) {
      // The app runs on without the line.
    }
  }

  /** Logs the end of a void method. */
  public static void returned(String method) {
    left(method, " returned", false, null);
  }

  /** Logs a result. */
  public static void returned(String method, Object result) {
    left(method, " returned ", true, result);
  }

  /** Logs an exception. */
  public static void threw(String method, Throwable exception) {
    left(method, " threw ", true, exception);
  }

  private static void left(String method, String how, boolean hasValue, Object value) {
    try {
      long end = System.nanoTime();
      CallLog log = current();
      // Constant strings are interned. An error that nothing saw may have left deeper calls open.
      int at = log.depth - 1;
      while (at >= 0 && log.methods[at] != method) at--;
      if (at < 0) return;
      log.depth = at;
      StringBuilder line = line(at, "<- ", method).append(how);
      if (hasValue) show(line, value, true);
      long micros = (end - log.starts[at]) / 1000;
      line.append(" in ").append(micros / 1000).append('.');
      print(line.append(Long.toString(1000 + micros % 1000), 1, 4).append(" ms"));
    } catch (Throwable unheard) {
      // The app runs on without the line.
    }
  }

  private static CallLog current() {
    Hooks thread = Hooks.current();
    if (thread.log == null) thread.log = new CallLog();
    return thread.log;
  }

  private static StringBuilder line(int depth, String arrow, String method) {
    StringBuilder line = new StringBuilder("[");
    // Unlike getId, getName is final.
    escape(line, Thread.currentThread().getName(), ']').append("] ");
    for (int level = Math.min(depth, MOST_INDENT); level > 0; level--) line.append("  ");
    return line.append(arrow).append(method);
  }

  private static void show(StringBuilder line, Object value, boolean withElements) {
    if (value instanceof String) {
      escape(line.append('"'), (String) value, '"').append('"');
    } else if (value instanceof Character) {
      escape(line.append('\''), value.toString(), '\'').append('\'');
    } else if (value == null || isBox(value)) {
      line.append(value);
    } else if (value instanceof Class) {
      line.append(nameOf((Class<?>) value)).append(".class");
    } else if (value instanceof Enum) {
      line.append(nameOf(((Enum<?>) value).getDeclaringClass())).append('.').append(((Enum<?>) value).name());
    } else if (value instanceof Throwable) {
      line.append(nameOf(value.getClass()));
      String message = messageOf((Throwable) value);
      if (message != null) show(line.append(' '), message, false);
    } else if (value.getClass().isArray()) {
      int length = Array.getLength(value);
      line.append(nameOf(value.getClass().getComponentType())).append('[').append(length).append(']');
      if (!withElements || length == 0) return;
      for (int at = 0; at < Math.min(length, MOST_ELEMENTS); at++) {
        show(line.append(at == 0 ? "{" : ", "), Array.get(value, at), false);
      }
      line.append(length > MOST_ELEMENTS ? ", ...}" : "}");
    } else {
      line.append(nameOf(value.getClass())).append('@').append(Integer.toHexString(System.identityHashCode(value)));
    }
  }

  /** Other numbers, such as a BigInteger, may be of the app's own subclass. */
  private static boolean isBox(Object value) {
    return value instanceof Integer
        || value instanceof Long
        || value instanceof Boolean
        || value instanceof Double
        || value instanceof Float
        || value instanceof Short
        || value instanceof Byte;
  }

  private static String messageOf(Throwable exception) {
    try {
      boolean isPlain = exception.getClass().getMethod("getMessage").getDeclaringClass() == Throwable.class;
      return isPlain ? exception.getMessage() : null;
    } catch (NoSuchMethodException | LinkageError unknown) {
      return null;
    }
  }

  private static StringBuilder escape(StringBuilder line, String text, char quote) {
    for (int at = 0; at < Math.min(text.length(), MOST_CHARACTERS); at++) {
      char next = text.charAt(at);
      if (next == '\n') {
        line.append("\\n");
      } else if (Character.isISOControl(next)) {
        line.append("\\u").append(Integer.toHexString(0x10000 + next), 1, 5);
      } else {
        line.append(next == quote || next == '\\' ? "\\" : "").append(next);
      }
    }
    return line.append(text.length() > MOST_CHARACTERS ? "..." : "");
  }

  private static synchronized String nameOf(Class<?> type) {
    if (type.isArray()) return nameOf(type.getComponentType()) + "[]";
    if (realNames == null) {
      HashMap<String, String> names = new HashMap<>();
      String[] words = renamedClasses().split("/");
      for (int at = 1; at < words.length; at += 2) names.put(words[at - 1], words[at]);
      realNames = names;
    }
    String real = realNames.get(type.getName());
    return real == null ? type.getName() : real;
  }

  private static void print(StringBuilder line) throws IOException {
    if (isPackaged() && !hasNoLogcat) {
      try {
        Log.i("dexlathe", line.toString());
        return;
      } catch (NoClassDefFoundError hostRuntime) {
        hasNoLogcat = true;
      }
    }
    // System.err may be the app's own object.
    if (standardError == null) standardError = new FileOutputStream(FileDescriptor.err);
    standardError.write(line.insert(0, "dexlathe: ").append('\n').toString().getBytes("UTF-8"));
  }
}
