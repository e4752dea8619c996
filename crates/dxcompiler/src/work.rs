//! What the compiler's methods do once their parameters are read.

use std::sync::Arc;

use spirefly_shader::command::{Destination, Invocation};
use spirefly_shader::{Source, words_from_bytes};

use crate::abi::Hresult;
use crate::blob::Blob;
use crate::com::Ref;
use crate::includes;
use crate::result::{Outcome, Output, kind};

/// What DXC calls a source that the arguments do not name.
const UNNAMED: &str = "hlsl.hlsl";

pub fn compile(text: Arc<str>, arguments: &[String], handler: Option<&Ref>) -> Outcome {
    let mut invocation = match Invocation::from_dxc(arguments) {
        Ok(invocation) => Invocation { header: None, listing: None, ..invocation },
        Err(error) => return Outcome::refusal(Hresult::INVALID_ARGUMENT, error),
    };
    let log = invocation.log.take();
    if invocation.depfile.is_none() || invocation.wants_module() {
        invocation.module.get_or_insert(Destination::StandardOutput);
    }
    let path = invocation.input.get_or_insert_with(|| UNNAMED.to_owned()).clone();
    let source = Source { text: includes::source_text(&path, text), path };
    let products = match invocation.run(source, &*includes::files(handler)) {
        Ok(products) => products,
        Err(crash) => return Outcome::refusal(Hresult::FAILED, crash),
    };

    let encoding = arguments.windows(2).rfind(|pair| matches!(pair[0].as_str(), "-encoding" | "/encoding"));
    let text_blob =
        if encoding.is_some_and(|pair| !pair[1].eq_ignore_ascii_case("utf8")) { Blob::wide } else { Blob::utf8 };
    let name = |destination: &Option<Destination>| Some(destination.as_ref()?.path()?.to_owned());
    let messages = invocation.message_format.render(&products.messages, invocation.coloured == Some(true));
    let mut outputs = vec![Output { kind: kind::ERRORS, blob: text_blob(&messages), name: name(&log) }];

    let primary = match invocation.preprocessed {
        Some(_) => kind::HLSL,
        None if invocation.wants_module() => kind::OBJECT,
        None => kind::TEXT,
    };
    let Invocation { module, preprocessed, depfile, reflection, .. } = &invocation;
    for (kind, destination) in
        [(kind::OBJECT, module), (kind::HLSL, preprocessed), (kind::TEXT, depfile), (kind::REFLECTION, reflection)]
    {
        let file = products.files.iter().rfind(|file| Some(&file.0) == destination.as_ref());
        // Callers fetch the primary output before they look at the status, so a failure has an empty one.
        let Some(bytes) = file.map(|file| &file.1[..]).or((kind == primary).then_some(&[])) else { continue };
        let blob =
            if kind == kind::OBJECT { Blob::copy(bytes, None) } else { text_blob(&String::from_utf8_lossy(bytes)) };
        outputs.push(Output { kind, blob, name: name(destination) });
    }
    outputs.sort_by_key(|output| output.kind);
    Outcome { status: if products.succeeded { Hresult::OK } else { Hresult::FAILED }, primary, outputs }
}

pub fn disassemble(bytes: &[u8]) -> Outcome {
    match words_from_bytes(bytes).and_then(|words| spirefly_shader::disassemble(&words)) {
        Ok(text) => {
            let listing = Output { kind: kind::DISASSEMBLY, blob: Blob::utf8(&text), name: None };
            Outcome { status: Hresult::OK, primary: kind::DISASSEMBLY, outputs: vec![listing] }
        }
        Err(error) => Outcome::refusal(Hresult::FAILED, error),
    }
}
