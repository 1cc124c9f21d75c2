//! Locking a mutex whose data stays sound after a panic.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic in one task must not take down the others that share the mutex.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
