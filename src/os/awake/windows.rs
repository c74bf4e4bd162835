//! The execution state of a Windows thread.

use windows_sys::Win32::System::Power::{
    ES_CONTINUOUS, ES_SYSTEM_REQUIRED, GetSystemPowerStatus, SYSTEM_POWER_STATUS,
    SetThreadExecutionState,
};

/// Keeps the machine from idle sleep until it is dropped, or this thread ends.
pub struct Awake(());

impl Awake {
    pub fn begin() -> Option<Self> {
        // SAFETY: the call takes only flags.
        (unsafe { SetThreadExecutionState(ES_CONTINUOUS | ES_SYSTEM_REQUIRED) } != 0)
            .then(|| Self(()))
    }
}

impl Drop for Awake {
    fn drop(&mut self) {
        // SAFETY: the call takes only flags.
        unsafe { SetThreadExecutionState(ES_CONTINUOUS) };
    }
}

/// Asks to stay awake for a moment. Returns what does it, or why it does not work.
pub fn can_stay_awake() -> Result<String, String> {
    match Awake::begin() {
        Some(_) => Ok("a Windows power request".to_owned()),
        None => Err("Windows refused the power request".to_owned()),
    }
}

pub fn on_mains_power() -> bool {
    let mut status = SYSTEM_POWER_STATUS::default();
    // SAFETY: the pointer is to a structure of the type that the call fills.
    let known = unsafe { GetSystemPowerStatus(&raw mut status) } != 0;
    !known || status.ACLineStatus != 0
}
