//! Draws speed-ups as a bar chart in SVG.

const WIDTH: f64 = 720.0;
const LABEL_WIDTH: f64 = 130.0;
const TOP: f64 = 64.0;
const BAR_HEIGHT: f64 = 13.0;
const ROW_HEIGHT: f64 = 36.0;
const SERIES: [(&str, &str); 2] = [("in all", "#d9730d"), ("geometric mean", "#31688e")];

/// How many times less CPU we take on one set of shaders.
pub struct Bar {
    pub name: String,
    pub in_all: f64,
    pub mean: f64,
}

pub fn draw(peer: &str, bars: &[Bar]) -> String {
    let height = TOP + ROW_HEIGHT * bars.len() as f64 + 8.0;
    let longest = bars.iter().map(|bar| bar.in_all.max(bar.mean)).fold(1.0, f64::max);
    let scale = (WIDTH - LABEL_WIDTH - 60.0) / longest;
    let mut lines = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="12">"#
        ),
        r#"<rect width="100%" height="100%" fill="white"/>"#.to_owned(),
        format!(
            r#"<text x="{LABEL_WIDTH}" y="24" font-size="16" font-weight="bold">Times less CPU than {peer}</text>"#
        ),
    ];
    for (index, (label, color)) in SERIES.iter().enumerate() {
        lines.push(labelled_bar(LABEL_WIDTH + 80.0 * index as f64, 36.0, BAR_HEIGHT, color, label));
    }
    for (row, bar) in bars.iter().enumerate() {
        let y = TOP + ROW_HEIGHT * row as f64;
        let name = bar.name.replace('&', "&amp;").replace('<', "&lt;");
        lines.push(format!(r#"<text x="{}" y="{}" text-anchor="end">{name}</text>"#, LABEL_WIDTH - 8.0, y + 18.0));
        for (index, (value, (_, color))) in [bar.in_all, bar.mean].into_iter().zip(SERIES).enumerate() {
            let y = y + (BAR_HEIGHT + 1.0) * index as f64;
            lines.push(labelled_bar(LABEL_WIDTH, y, value * scale, color, &format!("{value:.1}x")));
        }
    }
    lines.join("\n") + "\n</svg>\n"
}

fn labelled_bar(x: f64, y: f64, width: f64, color: &str, label: &str) -> String {
    let bar = format!(r#"<rect x="{x}" y="{y}" width="{width:.1}" height="{BAR_HEIGHT}" fill="{color}"/>"#);
    format!(r#"{bar}<text x="{:.1}" y="{}">{label}</text>"#, x + width + 5.0, y + 11.0)
}
