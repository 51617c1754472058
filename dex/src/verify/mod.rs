//! Checks a file and its methods by the rules of ART.
