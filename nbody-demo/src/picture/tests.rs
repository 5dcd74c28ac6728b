use nbody_demo::{Position2D, Sprite};
use scheduler::Pool;

use super::{palette::Palette, *};

const SIZE: Size = Size {
    width: 203,
    height: 101,
};

fn sprite(x: f32, y: f32, speed: f32) -> Sprite {
    Sprite {
        at: Position2D { x, y, depth: 1.0 },
        speed,
        mass: 1.0,
    }
}

/// A spiral of bodies of every colour, turned by an angle.
fn spiral(bodies: u16, angle: f32) -> Vec<Sprite> {
    let body = |index: u16| {
        let radius = 1.5 * f32::from(index) / f32::from(bodies);
        let (sin, cos) = (f32::from(index) + angle).sin_cos();
        sprite(radius * cos, radius * sin, radius)
    };
    (0..bodies).map(body).collect()
}

fn draw(sprites: &[Sprite]) -> Picture {
    Renderer::new(SIZE, 10).draw(sprites).clone()
}

fn pixel_at(picture: &Picture, x: f32, y: f32) -> [u8; 3] {
    let column = (101.5 + 50.5 * x) as usize;
    let row = (50.5 - 50.5 * y) as usize;
    channels(picture.pixels[row * 203 + column])
}

fn brightness_at(picture: &Picture, x: f32, y: f32) -> u32 {
    pixel_at(picture, x, y).map(u32::from).iter().sum()
}

#[test]
fn a_body_appears_at_its_place_with_y_up() {
    let picture = draw(&[sprite(1.5, 0.5, 1.0)]);
    assert!(brightness_at(&picture, 1.5, 0.5) > 150);
    for (x, y) in [(1.5, -0.5), (-1.5, 0.5), (0.0, 0.0)] {
        assert!(brightness_at(&picture, x, y) < 20);
    }
}

#[test]
fn light_adds_up() {
    let stack = |count| brightness_at(&draw(&vec![sprite(0.0, 0.0, 1.0); count]), 0.0, 0.0);
    assert!(stack(1) < stack(2) && stack(2) < stack(8));
}

#[test]
fn slow_is_red_and_fast_is_blue() {
    let picture = draw(&[sprite(-1.0, 0.0, 0.1), sprite(1.0, 0.0, 1.5)]);
    let (slow, fast) = (pixel_at(&picture, -1.0, 0.0), pixel_at(&picture, 1.0, 0.0));
    assert!(slow[0] > slow[2] && fast[2] > fast[0], "{slow:?} {fast:?}");
}

#[test]
fn a_trail_fades_behind_its_body_until_it_is_cleared() {
    let mut renderer = Renderer::new(SIZE, 1);
    for step in -18_i8..=18 {
        renderer.trace(&[sprite(f32::from(step) / 10.0, 0.0, 1.0)]);
        if step == -5 {
            renderer.draw(&[]);
        }
    }
    let picture = renderer.draw(&[]);
    let trail = [-1.9, -1.5, -0.7, 0.0, 1.5].map(|x| brightness_at(picture, x, 0.0));
    assert!(trail.is_sorted_by(|a, b| a < b), "{trail:?}");
    renderer.clear_trails();
    assert!(*renderer.draw(&[]) == draw(&[]));
}

#[test]
fn any_number_of_threads_draws_the_same_pixels() {
    let draw_on = |threads| {
        Pool::new(threads).unwrap().install(|| {
            let mut renderer = Renderer::new(SIZE, 500);
            for step in 0..5_u8 {
                renderer.trace(&spiral(500, f32::from(step) * 0.02));
            }
            renderer.draw(&spiral(500, 0.08)).clone()
        })
    };
    let alone = draw_on(1);
    assert!(alone != draw(&[]));
    assert!(draw_on(2) == alone && draw_on(7) == alone);
}

#[test]
fn bodies_behind_the_camera_or_far_outside_leave_no_mark() {
    let mut renderer = Renderer::new(SIZE, 1);
    for far in [f32::NAN, f32::INFINITY, f32::MAX, -1e9, 50.0] {
        let sprites = [sprite(far, 0.0, 1.0), sprite(0.0, far, 1.0)];
        renderer.trace(&[sprite(0.0, 0.0, 1.0); 2]);
        renderer.trace(&sprites);
        assert!(*renderer.draw(&sprites) == draw(&[]), "{far}");
    }
}

#[test]
fn any_speed_and_mass_is_visible() {
    for odd in [0.0, f32::NAN, f32::INFINITY] {
        let mut body = sprite(0.0, 0.0, odd);
        body.mass = odd;
        assert!(brightness_at(&draw(&[body]), 0.0, 0.0) > 100, "{odd}");
    }
}

#[test]
fn the_smallest_pictures_can_be_drawn() {
    for (width, height, pixels) in [(0, 0, 1), (1, 9, 9), (9, 1, 9)] {
        let mut renderer = Renderer::new(Size { width, height }, 9);
        renderer.trace(&spiral(9, 0.0));
        renderer.trace(&spiral(9, 0.1));
        assert_eq!(renderer.draw(&spiral(9, 0.1)).pixels.len(), pixels);
    }
}

#[test]
fn a_png_holds_the_exact_pixels() {
    let picture = draw(&spiral(100, 0.0));
    let mut file = Vec::new();
    write_png(&mut file, &picture).unwrap();
    let mut reader = png::Decoder::new(io::Cursor::new(file))
        .read_info()
        .unwrap();
    let mut bytes = vec![0; 3 * SIZE.area()];
    let info = reader.next_frame(&mut bytes).unwrap();
    assert_eq!((info.width, info.height), (203, 101));
    let expected = picture.pixels.iter().flat_map(|&it| channels(it));
    assert!(bytes.into_iter().eq(expected));
}

#[test]
fn the_gif_palette_is_close_to_what_the_renderer_draws() {
    let mut palette = Palette::new();
    let picture = draw(&spiral(500, 0.0));
    let mut error = 0;
    for &pixel in &picture.pixels {
        let shown = 3 * usize::from(palette.index(pixel));
        let gaps = channels(pixel).into_iter().zip(&palette.bytes()[shown..]);
        error += gaps
            .map(|(a, &b)| usize::from(a.abs_diff(b)))
            .sum::<usize>();
    }
    assert!(error < 4 * 3 * SIZE.area(), "{error}");
}

#[test]
fn a_large_crowd_is_neither_burnt_out_nor_cut_short() {
    let mean_brightness = |bodies: u16| {
        let mut renderer = Renderer::new(SIZE, bodies.into());
        let picture = renderer.draw(&spiral(bodies, 0.0));
        let levels = picture.pixels.iter().flat_map(|&it| channels(it));
        levels.map(f64::from).sum::<f64>() / (3 * SIZE.area()) as f64
    };
    let ratio = mean_brightness(60_000) / mean_brightness(5000);
    assert!((0.8..1.25).contains(&ratio), "{ratio}");
}
