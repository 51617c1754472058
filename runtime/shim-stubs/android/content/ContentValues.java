package android.content;

/** A stand-in. */
public class ContentValues {}
