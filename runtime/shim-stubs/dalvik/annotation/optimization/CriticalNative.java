package dalvik.annotation.optimization;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/** For the compiler only. ART matches the name, so the class is not shipped. */
@Retention(RetentionPolicy.CLASS)
public @interface CriticalNative {}
