//! Triples, target IDs and bundle entry IDs. What each prints reads back as itself.
#![no_main]

use spirefly_offload::EntryId;
use spirefly_target::{TargetId, Triple};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(triple) = Triple::parse(text) {
        assert_eq!(Triple::parse(&triple.to_string()).unwrap().to_string(), triple.to_string());
        _ = (triple.variant_32(), triple.variant_64(), triple.data_layout(), triple.macros());
    }
    _ = Triple::parse_for_hlsl(text);
    if let Ok(id) = TargetId::parse(text) {
        assert_eq!(TargetId::parse(&id.to_string()).unwrap(), id);
    }
    _ = EntryId::parse(text).map(|id| (id.target_id(), id.to_string()));
});
