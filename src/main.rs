use std::env;
use std::process::ExitCode;

fn main() -> ExitCode {
    // Without a desktop, Mesa's layer for ranking displays prints a false error on every start.
    if env::var_os("XDG_RUNTIME_DIR").is_none() {
        // SAFETY: no other thread exists yet.
        #[allow(unsafe_code)]
        unsafe {
            env::set_var("NODEVICE_SELECT", "1");
        }
    }
    feedkill::run_command(env::args_os())
}
