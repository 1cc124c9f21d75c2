#nullable enable

using System.Collections.Generic;

namespace Shichen
{
    /// <summary>Collects a repeated field.</summary>
    internal static class LimitedList
    {
        /// <summary>An item takes many times its bytes in memory, so a flood of them is refused before it is held.</summary>
        public static void AddWithinLimit<T>(this List<T> items, T item, int limit, string what)
        {
            if (items.Count == limit)
            {
                throw ProtoReader.Malformed($"too many {what}");
            }

            items.Add(item);
        }
    }
}
