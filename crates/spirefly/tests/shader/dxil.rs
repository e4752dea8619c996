//! `SPIREFLY_DXC`, with a script in DXC's place.

use crate::Folder;

fn with_stand_in() -> Folder {
    let folder = Folder::new();
    folder.write("real", "#!/bin/sh\nprintf '[%s]' \"$@\"\nexit 5\n");
    folder.passes("chmod +x real && ln -s $SPIREFLY dxc");
    folder
}

#[test]
fn requests_for_dxil_are_handed_on_as_they_were_given() {
    let folder = with_stand_in();
    folder.write("flags", "-T ps_6_0");
    let handed = |line: &str| folder.passes(&format!("SPIREFLY_DXC=./real {line}; echo $?"));
    assert_eq!(handed("$SPIREFLY @flags 'a b.hlsl' -unheard-of"), "[@flags][a b.hlsl][-unheard-of]5\n");
    assert_eq!(handed("./dxc -dumpbin a.dxil"), "[-dumpbin][a.dxil]5\n");
    assert_eq!(handed("$SPIREFLY --driver-mode=dxc --version"), "[--version]5\n");
    assert_eq!(handed("./dxc @flags -spirv a.hlsl -Fo a.spv"), "0\n");
    folder.passes("spirv-val a.spv");
}

#[test]
fn without_a_real_dxc_the_error_says_what_to_set() {
    let folder = with_stand_in();
    for setting in ["", "SPIREFLY_DXC=", "SPIREFLY_DXC=./dxc"] {
        let errors = folder.fails(&format!("{setting} ./dxc -T ps_6_0 a.hlsl"));
        assert!(errors.contains("set SPIREFLY_DXC to the path of a real dxc"), "{errors}");
    }
    assert!(folder.fails("SPIREFLY_DXC=./absent ./dxc -T ps_6_0 a.hlsl").contains("cannot run `./absent`"));
    assert!(folder.passes("./dxc --version").starts_with("spirefly "));
}
