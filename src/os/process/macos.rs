//! Processes on macOS, read through libproc and sysctl.

use std::ptr;

use camino::Utf8Path;

use super::entry::Entry;

/// The terminal of a process that has none.
const NO_DEVICE: u32 = u32::MAX;

/// `None` for a zombie too, and for a process of another user.
fn info(process: u32) -> Option<libc::proc_bsdinfo> {
    // SAFETY: the structure holds only integers, for which zero is valid.
    let mut info: libc::proc_bsdinfo = unsafe { std::mem::zeroed() };
    let size = size_of_val(&info).try_into().ok()?;
    let process = process.try_into().ok()?;
    // SAFETY: the buffer is a `proc_bsdinfo` of the size given, as this flavour requires.
    let written = unsafe {
        libc::proc_pidinfo(process, libc::PROC_PIDTBSDINFO, 0, (&raw mut info).cast(), size)
    };
    (written == size).then_some(info)
}

fn ids() -> impl Iterator<Item = u32> {
    // Process ids stay below this, so the list always fits.
    let mut ids = vec![0_u32; 100_000];
    let size = size_of_val(ids.as_slice()) as libc::c_int;
    // SAFETY: the buffer has the size given.
    let count = unsafe { libc::proc_listallpids(ids.as_mut_ptr().cast(), size) };
    ids.into_iter().take(count.try_into().unwrap_or(0))
}

pub fn entry(process: u32) -> Option<Entry> {
    let info = info(process)?;
    let name = info.pbi_comm.iter().take_while(|c| **c != 0).map(|c| char::from(c.cast_unsigned()));
    Some(Entry {
        id: process,
        parent: info.pbi_ppid,
        group: Some(info.pbi_pgid),
        name: name.collect(),
        start: info.pbi_start_tvsec,
        is_zombie: info.pbi_status == libc::SZOMB,
    })
}

pub fn entries() -> Vec<Entry> {
    ids().filter_map(entry).collect()
}

/// The number of arguments, and the arguments followed by the variables, with a zero after each.
fn start_strings(process: u32) -> Option<(usize, Vec<u8>)> {
    let mut name = [libc::CTL_KERN, libc::KERN_PROCARGS2, process.try_into().ok()?];
    // SAFETY: the call takes only an integer.
    let mut size = usize::try_from(unsafe { libc::sysconf(libc::_SC_ARG_MAX) }).ok()?;
    let mut buffer = vec![0_u8; size];
    // SAFETY: the name has three parts, the buffer has the size given, and nothing is set.
    let status = unsafe {
        libc::sysctl(
            name.as_mut_ptr(),
            3,
            buffer.as_mut_ptr().cast(),
            &raw mut size,
            ptr::null_mut(),
            0,
        )
    };
    let (count, rest) = buffer.get(..size).filter(|_| status == 0)?.split_first_chunk()?;
    // The program's path comes first, padded with zeros.
    let strings = rest.iter().skip_while(|byte| **byte != 0).skip_while(|byte| **byte == 0);
    Some((u32::from_ne_bytes(*count) as usize, strings.copied().collect()))
}

pub fn arguments(process: u32) -> Option<Vec<String>> {
    let (count, strings) = start_strings(process)?;
    let mut words = strings.split(|byte| *byte == 0);
    (0..count).map(|_| String::from_utf8(words.next()?.to_vec()).ok()).collect()
}

/// `NAME=value` pairs, with a zero after each.
pub fn environment(process: u32) -> Option<Vec<u8>> {
    let (count, strings) = start_strings(process)?;
    let variables = strings.splitn(count + 1, |byte| *byte == 0).nth(count)?;
    // The system leaves out the variables of a protected program. After a program has set its title,
    // zeros stand where its arguments were, and the count no longer says where the variables start.
    variables.first().is_some_and(|byte| *byte != 0).then(|| variables.to_vec())
}

/// macOS gives every orphan to launchd, so one is found only through its process group.
pub fn adopt_orphans() {}

/// Returns when the process has gone. `poll` does not reliably report a closed socket here.
pub fn wait_for_harness(process: u32) {
    let mut event = libc::kevent {
        ident: process as usize,
        filter: libc::EVFILT_PROC,
        flags: libc::EV_ADD,
        fflags: libc::NOTE_EXIT,
        data: 0,
        udata: ptr::null_mut(),
    };
    let change = event;
    // SAFETY: both pointers are to one live `kevent` each, and a null timeout means none.
    unsafe {
        let queue = libc::kqueue();
        while libc::kevent(queue, &raw const change, 1, &raw mut event, 1, ptr::null()) < 0
            && std::io::Error::last_os_error().kind() == std::io::ErrorKind::Interrupted
        {}
    }
}

/// Whether `program` is running in some terminal, in any directory.
pub fn runs_in_a_terminal(program: &str, _place: &Utf8Path) -> bool {
    let has_terminal = |process| info(process).is_some_and(|info| info.e_tdev != NO_DEVICE);
    entries().iter().any(|entry| entry.name == program && has_terminal(entry.id))
}
