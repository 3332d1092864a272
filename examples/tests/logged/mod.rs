//! The errors in the log, which is where wgpu puts what the validation layer beneath it says.

use std::sync::Mutex;

use log::{Level, LevelFilter, Log, Metadata, Record};

struct Errors(Mutex<Vec<String>>);

impl Log for Errors {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.level() == Level::Error
    }

    fn log(&self, record: &Record) {
        self.0.lock().unwrap().push(record.args().to_string());
    }

    fn flush(&self) {}
}

/// Takes the errors that the process has logged since the last call. The first call starts listening.
pub fn errors() -> Vec<String> {
    static ERRORS: Errors = Errors(Mutex::new(Vec::new()));
    if log::set_logger(&ERRORS).is_ok() {
        log::set_max_level(LevelFilter::Error);
    }
    std::mem::take(&mut ERRORS.0.lock().unwrap())
}
