package android.content.res;

/** A stand-in. */
public class Configuration {}
