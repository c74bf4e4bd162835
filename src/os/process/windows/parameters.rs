//! The command line and the variables of another process, which Windows keeps in that process's memory.

use std::mem::offset_of;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::ptr;

use windows_sys::Wdk::System::Threading::{NtQueryInformationProcess, ProcessBasicInformation};
use windows_sys::Win32::Foundation::UNICODE_STRING;
use windows_sys::Win32::System::Diagnostics::Debug::ReadProcessMemory;
use windows_sys::Win32::System::Threading::{
    PEB, PROCESS_BASIC_INFORMATION, PROCESS_QUERY_LIMITED_INFORMATION, PROCESS_VM_READ,
    RTL_USER_PROCESS_PARAMETERS,
};

use super::command_line;
use crate::os::handle::open_process;

/// Where the parameters of a 64-bit process hold the address and the size of its variables. The
/// public headers stop short of these fields, which have not moved since Windows Vista.
const ENVIRONMENT: usize = 0x80;
const ENVIRONMENT_SIZE: usize = 0x3f0;

/// A size above this has been misread.
const MOST_BYTES: usize = 1 << 24;

pub fn basics(process: &OwnedHandle) -> Option<PROCESS_BASIC_INFORMATION> {
    let mut basics = PROCESS_BASIC_INFORMATION::default();
    let (class, size) = (ProcessBasicInformation, size_of_val(&basics) as u32);
    // SAFETY: the handle is open, and the structure is of the class and size given.
    let status = unsafe {
        NtQueryInformationProcess(
            process.as_raw_handle(),
            class,
            (&raw mut basics).cast(),
            size,
            ptr::null_mut(),
        )
    };
    (status >= 0).then_some(basics)
}

pub fn arguments(process: u32) -> Option<Vec<String>> {
    let (memory, parameters) = Memory::with_parameters(process)?;
    let line = parameters + offset_of!(RTL_USER_PROCESS_PARAMETERS, CommandLine);
    let size = *memory.units(line + offset_of!(UNICODE_STRING, Length), 2)?.first()?;
    let address = memory.word(line + offset_of!(UNICODE_STRING, Buffer))?;
    Some(command_line::split(&String::from_utf16(&memory.units(address, size.into())?).ok()?))
}

/// `NAME=value` pairs, with a zero after each. Windows keeps only the present values.
pub fn environment(process: u32) -> Option<Vec<u8>> {
    let (memory, parameters) = Memory::with_parameters(process)?;
    let address = memory.word(parameters + ENVIRONMENT)?;
    let units = memory.units(address, memory.word(parameters + ENVIRONMENT_SIZE)?)?;
    let text = String::from_utf16_lossy(&units);
    Some(text.split("\0\0").next()?.into())
}

struct Memory(OwnedHandle);

impl Memory {
    /// A process's memory, and the address of its parameters there.
    fn with_parameters(process: u32) -> Option<(Self, usize)> {
        let memory =
            Self(open_process(process, PROCESS_QUERY_LIMITED_INFORMATION | PROCESS_VM_READ)?);
        let block = basics(&memory.0)?.PebBaseAddress.addr();
        let parameters = memory.word(block + offset_of!(PEB, ProcessParameters))?;
        Some((memory, parameters))
    }

    fn bytes(&self, address: usize, size: usize) -> Option<Vec<u8>> {
        let mut bytes = (size <= MOST_BYTES).then(|| vec![0; size])?;
        let (from, to) = (ptr::without_provenance(address), bytes.as_mut_ptr().cast());
        // SAFETY: the handle is open, the buffer has the size given, and the system checks `from`.
        let done =
            unsafe { ReadProcessMemory(self.0.as_raw_handle(), from, to, size, ptr::null_mut()) };
        (done != 0).then_some(bytes)
    }

    fn word(&self, address: usize) -> Option<usize> {
        Some(usize::from_ne_bytes(self.bytes(address, size_of::<usize>())?.try_into().ok()?))
    }

    /// `size` bytes, as 16-bit units.
    fn units(&self, address: usize, size: usize) -> Option<Vec<u16>> {
        let bytes = self.bytes(address, size)?;
        Some(bytes.as_chunks().0.iter().map(|pair| u16::from_ne_bytes(*pair)).collect())
    }
}
