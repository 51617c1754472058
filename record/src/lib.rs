//! Records an app on a phone, through the user's `adb`.
