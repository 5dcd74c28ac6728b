//! `bindings MODULE FOLDER` does what `wasm-bindgen --target web --out-dir FOLDER MODULE` does.

use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, module, folder] = &Vec::from_iter(std::env::args_os())[..] else {
        return Err("usage: bindings MODULE FOLDER".into());
    };
    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    bindgen.web(true)?.omit_default_module_path(false);
    Ok(bindgen.input_path(module).generate(folder)?)
}
