//! States and recordings name their ROM by its hash, so the bytes of a released built-in ROM never
//! change. A new version of one needs a new name.

use swarmboy::Cartridge;
use swarmboy_roms::Builtin;

const FROZEN: [(&str, &str); 28] = [
    ("demo", "90692ee6763c4746817c904c9195cdbd9399c85ea2252c44242e48120719cebd"),
    ("ALU_LOOP", "9ccfdd8a5458758edc37d2b2f690ff7b8b2f1116c0fe8c51afc12d8691c20115"),
    ("MEM_RWB", "1f4df4a5884c3e76b23e6a14699ae566d9eb0a3abe1b94c8f7200f326bc77774"),
    ("FLAGS", "b8f3f94b68fd19fff72262464c8db76ad1a16e9e9d7ec18647c2f74136d47e81"),
    ("STACK", "da681d5df92f3755f7fe0efbb2326026829046a618cc489adfabad2d2789ad33"),
    ("TIMER", "044bef7d95f8a9297558861762271d792e0d0413fa9cf1acad078d9a0bbffa47"),
    ("INTERRUPTS", "c8b2933c312c46ad8a64cf555360ef27597181455ef7e1206e50311f2787c3e4"),
    ("EI_DELAY", "ed9abb4fcaa01b9ee87a763ecf034a49d8c2af53ef4f4dab2fb38547d087eb97"),
    ("HALT", "4a592c352f391b4bb425df250f3c2631a5997da6149a7cb635b9fd0e608a47bb"),
    ("DMA", "bf11689e3f4322abb1cdb9c7504681a7ee2d07ce9f112baa620821151a91de94"),
    ("LCD_TIMING", "7aee8faba1657ab937a5391cac3b93dda4ae07e24c3d83068daa2ea86662ebfd"),
    ("SOUND", "b1ad2b229cadb3da890dbf991357f5fb2174c6b4acfc829fa6e29952b1415bae"),
    ("MBC1", "627ff204e6991a531fad89ab3ac75e83f2973748c57b369a7e7091a2820418d4"),
    ("MBC1_MULTICART", "7283c494120e44c75c80684c8917480ec380154081cefd8f880c2102b9846966"),
    ("MBC2", "4ad9697e2d720806b5ea92993ea2c36efe3982cbb44f29cd013a87d84870cdb3"),
    ("MBC3", "5edb074dc7162e465059c10a1d702aca4f34740a7b6efb7420e7981a8c65a007"),
    ("MBC5", "f65f25f15774ae88f8b7b587b08f91ed18e14c09b7d07b648c02b071368c4a2a"),
    ("SCROLL", "1d8e956ce1366b0e28ae4cff0661cebdaf3619b30cd38ce7d38d73c83cc7b4b2"),
    ("WINDOW", "58712ff79db401f1f873e5e8078766ab5e366d780cf2029b1ef2a10bf4d8c728"),
    ("SPRITES", "c89ede15aedbb87ebed592184d1d04353954d362df5eb4ad82a3342d747eb3ad"),
    ("JOYPAD", "ba764fd32314be6932883310df3405cd614167fee262f983fecc848729ad4da2"),
    ("CGB", "1fc3a937cd0e8f0612c4b51257d40d916f29a92e43a8d7f359694a8f185b93cc"),
    ("COLOURS", "a84ccca2ee136573e3d616a8e4989dbf1556ce21a08ca1d281b14edfcdc07d4c"),
    ("MBC1_V2", "6104012e8cf3588634e9911720b5e841706df718be24f82a12bf09a277baf7a2"),
    ("MBC2_V2", "a0a4a1ce8ca5923d919fa49d963cb07f532c76eee12f61387be3203189526050"),
    ("MBC3_V2", "81353a6df499f289f32ef6a11d5d2b983c3add702c47b60b132f83a1fac2a918"),
    ("MBC5_V2", "6dcd7c26dee8d21a4df30fd2fde5161d0ca416c6d2d7c0aa309e6e9127a62c42"),
    ("duel", "6016dc8b6a8ba952ae30ce576c3c9288e4959c2682576c51c9541b0a2def06e6"),
];

#[test]
fn every_built_in_rom_has_its_frozen_hash() {
    for (name, sha256) in FROZEN {
        assert_eq!(Cartridge::find(name).unwrap().sha256().to_string(), sha256, "{name}");
    }
    assert_eq!(Builtin::ALL.len(), FROZEN.len(), "a new built-in ROM must be listed here");
}
