/** Like `Promise.all` over `map`, with at most `limit` calls running at once. */
export async function mapConcurrently<Item, Result>(
  items: readonly Item[],
  limit: number,
  call: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  const queue = items.entries();
  async function work(): Promise<void> {
    for (const [index, item] of queue) results[index] = await call(item);
  }
  await Promise.all(Array.from({ length: limit }, work));
  return results;
}
