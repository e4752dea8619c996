//! `cargo run -p draw -- ball.ppm`

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("name the PPM file to write")?;
    let mut picture = format!("P6 {0} {0} 255\n", draw::SIZE).into_bytes();
    picture.extend(draw::draw()?.chunks(4).flat_map(|pixel| &pixel[..3]));
    Ok(std::fs::write(path, picture)?)
}
