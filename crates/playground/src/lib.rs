//! The compiler for a web page. It imports nothing: `web/compiler.js` passes JSON in and out through one buffer.
#![expect(unsafe_code, reason = "exports keep their names")]

use std::cell::RefCell;

use serde_json::{Value, json};
use spirefly_shader::command::Invocation;
use spirefly_shader::{Message, NoFiles, Output, Source, disassemble, reflect};

const FILE_NAME: &str = "shader.hlsl";

thread_local! {
    static BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// Gives the buffer this length, and returns its address.
#[unsafe(no_mangle)]
extern "C" fn buffer(length: usize) -> *mut u8 {
    BUFFER.with_borrow_mut(|buffer| {
        buffer.resize(length, 0);
        buffer.as_mut_ptr()
    })
}

/// Replaces the request in the buffer with its answer, and returns the answer's length.
#[unsafe(no_mangle)]
extern "C" fn compile() -> usize {
    BUFFER.with_borrow_mut(|buffer| {
        *buffer = answer(&serde_json::from_slice(buffer).unwrap_or_default()).to_string().into_bytes();
        buffer.len()
    })
}

fn answer(request: &Value) -> Value {
    let [flags, source] = ["flags", "source"].map(|key| request[key].as_str().unwrap_or_default());
    let arguments: Vec<String> = flags.split_whitespace().chain(["-spirv"]).map(str::to_owned).collect();
    let Output { spirv, messages, .. } = match Invocation::from_dxc(&arguments) {
        Ok(invocation) => spirefly_shader::compile(Source::new(FILE_NAME, source), &invocation.options, &NoFiles),
        Err(error) => Output { spirv: None, messages: vec![Message::error(error)], dependencies: Vec::new() },
    };
    let describe = |message: &Message| {
        let line = message.location.as_ref().filter(|place| place.file == FILE_NAME).map(|place| place.line);
        json!({ "severity": message.severity.name(), "line": line, "text": message.to_string() })
    };
    let module = spirv.and_then(|words| {
        Some(json!({ "listing": disassemble(&words).ok()?, "reflection": reflect(&words).ok()?.to_json(), "words": words }))
    });
    json!({ "messages": messages.iter().map(describe).collect::<Vec<_>>(), "module": module })
}
