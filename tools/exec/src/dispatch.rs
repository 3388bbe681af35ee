//! Whether Linux has syscall user dispatch, on which the shim stands.

pub fn is_offered() -> bool {
    const SET_SYSCALL_USER_DISPATCH: libc::c_int = 59;
    const OFF: libc::c_ulong = 0;
    // SAFETY: this turns off what is off already, and passes no pointer.
    unsafe { libc::prctl(SET_SYSCALL_USER_DISPATCH, OFF, OFF, OFF, OFF) == 0 }
}
