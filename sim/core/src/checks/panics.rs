//! Saying where in a run a model's panic came.

use std::any::Any;
use std::fmt::Display;

/// The message of a panic that has been caught.
pub fn panic_message(panic: &(dyn Any + Send)) -> &str {
    let message = panic.downcast_ref::<String>().map(String::as_str);
    message.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic with no message")
}

/// Goes on with a panic that has been caught, with `occasion` before its message.
#[cold]
pub fn resume_with(occasion: impl Display, panic: Box<dyn Any + Send>) -> ! {
    std::panic::resume_unwind(Box::new(format!("{occasion} {}", panic_message(&*panic))))
}
