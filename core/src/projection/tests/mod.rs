mod export;
mod import;
mod round_trip;
