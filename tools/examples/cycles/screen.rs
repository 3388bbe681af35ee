//! The terminal: its keys, and drawing the game in it.

use std::io::{self, Write, stdout};
use std::time::Duration;

use crossterm::event::{self, KeyCode, KeyModifiers};
use crossterm::style::{Color, Stylize};
use crossterm::{cursor, execute, terminal};

use crate::game::{Cycles, HEIGHT, Turn, WIDTH};

pub const COLOURS: [Color; 2] = [Color::Cyan, Color::Yellow];

pub enum Key {
    Turn(Turn),
    Quit,
}

/// It has the terminal until it is dropped.
pub struct Screen {
    drawn: String,
}

impl Screen {
    pub fn open() -> io::Result<Screen> {
        terminal::enable_raw_mode()?;
        execute!(stdout(), terminal::EnterAlternateScreen, cursor::Hide)?;
        Ok(Screen { drawn: String::new() })
    }

    /// The keys that have been pressed since the last frame.
    pub fn keys(&self) -> io::Result<Vec<Key>> {
        let mut keys = Vec::new();
        while event::poll(Duration::ZERO)? {
            let Some(pressed) = event::read()?.as_key_press_event() else { continue };
            keys.push(match pressed.code {
                KeyCode::Up | KeyCode::Char('w') => Key::Turn(Turn::Up),
                KeyCode::Down | KeyCode::Char('s') => Key::Turn(Turn::Down),
                KeyCode::Left | KeyCode::Char('a') => Key::Turn(Turn::Left),
                KeyCode::Right | KeyCode::Char('d') => Key::Turn(Turn::Right),
                KeyCode::Esc | KeyCode::Char('q') => Key::Quit,
                KeyCode::Char('c') if pressed.modifiers.contains(KeyModifiers::CONTROL) => {
                    Key::Quit
                }
                _ => continue,
            });
        }
        Ok(keys)
    }

    pub fn draw(&mut self, game: Option<&Cycles>, status: &str) -> io::Result<()> {
        let mut frame = format!(
            "{}{status}{}\r\n",
            cursor::MoveTo(0, 0),
            terminal::Clear(terminal::ClearType::UntilNewLine)
        );
        for y in -1..=HEIGHT {
            for x in -1..=WIDTH {
                let rider = game.and_then(|it| {
                    it.riders.iter().position(|rider| rider.trail.contains(&(x, y)))
                });
                match rider {
                    Some(rider) => frame += &"[]".with(COLOURS[rider]).to_string(),
                    None if (0..WIDTH).contains(&x) && (0..HEIGHT).contains(&y) => frame += "  ",
                    None => frame += "##",
                }
            }
            frame += "\r\n";
        }
        if frame != self.drawn {
            stdout().write_all(frame.as_bytes())?;
            self.drawn = frame;
        }
        stdout().flush()
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        drop(execute!(stdout(), cursor::Show, terminal::LeaveAlternateScreen));
        drop(terminal::disable_raw_mode());
    }
}
