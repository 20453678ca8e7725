// Times repeated work.

/** The value below which this share of the values lies. 0.5 is the median. */
export function quantile(values, share) {
  const sorted = values.toSorted((left, right) => left - right);
  return sorted[Math.floor(share * (sorted.length - 1))];
}

/**
 * The milliseconds that each round of `work` took. A tenth as many rounds run
 * first to warm up. `work` gets the round's number.
 */
export async function timeRounds(rounds, work) {
  const warmUpRounds = Math.ceil(rounds / 10);
  const durations = [];
  for (let round = 0; round < warmUpRounds + rounds; round += 1) {
    const start = performance.now();
    await work(round);
    durations.push(performance.now() - start);
  }
  return durations.slice(warmUpRounds);
}

export async function medianMs(rounds, work) {
  return quantile(await timeRounds(rounds, work), 0.5);
}
