//! Compiles one CUDA C file to PTX on standard output: `nvrtc FILE ARCHITECTURE`.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::{env, fs, process, ptr};

type Program = *mut c_void;

unsafe extern "C" {
    fn nvrtcCreateProgram(
        program: *mut Program,
        source: *const c_char,
        name: *const c_char,
        header_count: c_int,
        headers: *const *const c_char,
        header_names: *const *const c_char,
    ) -> c_int;
    fn nvrtcCompileProgram(program: Program, option_count: c_int, options: *const *const c_char) -> c_int;
    fn nvrtcGetProgramLogSize(program: Program, size: *mut usize) -> c_int;
    fn nvrtcGetProgramLog(program: Program, log: *mut c_char) -> c_int;
    fn nvrtcGetPTXSize(program: Program, size: *mut usize) -> c_int;
    fn nvrtcGetPTX(program: Program, ptx: *mut c_char) -> c_int;
}

fn text(
    program: Program,
    size_of: unsafe extern "C" fn(Program, *mut usize) -> c_int,
    read: unsafe extern "C" fn(Program, *mut c_char) -> c_int,
) -> String {
    let mut size = 0;
    // SAFETY: the buffer has the size that NVRTC asks for, and one more byte so that it ends in NUL.
    unsafe {
        size_of(program, &mut size);
        let mut buffer = vec![0; size + 1];
        read(program, buffer.as_mut_ptr());
        CStr::from_ptr(buffer.as_ptr()).to_string_lossy().into_owned()
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, file, architecture] = &env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: nvrtc FILE ARCHITECTURE".into());
    };
    let (source, name) = (CString::new(fs::read(file)?)?, CString::new(file.as_str())?);
    let target = CString::new(format!("--gpu-architecture={architecture}"))?;
    let options = [target.as_ptr(), c"--std=c++17".as_ptr(), c"--include-path=.".as_ptr()];
    let mut program = ptr::null_mut();
    // SAFETY: every string outlives the calls.
    let status = unsafe {
        nvrtcCreateProgram(&mut program, source.as_ptr(), name.as_ptr(), 0, ptr::null(), ptr::null());
        nvrtcCompileProgram(program, options.len() as c_int, options.as_ptr())
    };
    eprint!("{}", text(program, nvrtcGetProgramLogSize, nvrtcGetProgramLog));
    if status != 0 {
        process::exit(1);
    }
    print!("{}", text(program, nvrtcGetPTXSize, nvrtcGetPTX));
    Ok(())
}
