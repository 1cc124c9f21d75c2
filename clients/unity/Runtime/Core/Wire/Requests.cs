#nullable enable

using System.Collections.Generic;
using System.Linq;

namespace Shichen
{
    /// <summary>The requests of shichen.v1.ClockService, for one world and list of locales.</summary>
    internal sealed class Requests
    {
        private readonly string world;
        private readonly string[] locales;

        public Requests(string world, IEnumerable<string> locales)
        {
            this.world = world;
            this.locales = locales.ToArray();
        }

        public byte[] WatchPlan(long interval)
        {
            var request = new ProtoWriter().Text(1, world);
            foreach (var locale in locales)
            {
                request.Text(2, locale);
            }

            return request.Time(3, interval).ToArray();
        }
    }
}
