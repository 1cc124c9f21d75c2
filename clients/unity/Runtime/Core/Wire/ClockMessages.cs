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

        /// <summary>As the body of a gRPC-Web call.</summary>
        public static byte[] Framed(byte[] request)
        {
            var size = request.Length;
            return new byte[] { 0, (byte)(size >> 24), (byte)(size >> 16), (byte)(size >> 8), (byte)size }.Concat(request).ToArray();
        }

        /// <summary>For GetClock and GetPlan alike.</summary>
        public byte[] Get() => WorldAndLocales().ToArray();

        public byte[] WatchPlan(long interval) => WorldAndLocales().Time(3, interval).ToArray();

        private ProtoWriter WorldAndLocales()
        {
            var request = new ProtoWriter().Text(1, world);
            foreach (var locale in locales)
            {
                request.Text(2, locale);
            }

            return request;
        }
    }

    /// <summary>The responses of shichen.v1.ClockService's single calls.</summary>
    internal static class Responses
    {
        public static (long ServerTime, ulong StepId) GetServerTime(byte[] response)
        {
            long? serverTime = null;
            var stepId = 0UL;
            for (var reader = new ProtoReader(response); reader.Next();)
            {
                switch (reader.Field)
                {
                    case 1: serverTime = reader.AsTimestamp(); break;
                    case 2: stepId = reader.AsUInt64(); break;
                }
            }

            return (serverTime ?? throw ProtoReader.Malformed("no server time"), stepId);
        }

        public static (long ServerTime, ulong Revision) GetClock(byte[] response)
        {
            long? serverTime = null;
            var revision = 0UL;
            for (var reader = LastMessageIn(response, 1) ?? throw ProtoReader.Malformed("no clock"); reader.Next();)
            {
                switch (reader.Field)
                {
                    case 16: serverTime = reader.AsTimestamp(); break;
                    case 21: revision = reader.AsUInt64(); break;
                }
            }

            return (serverTime ?? throw ProtoReader.Malformed("no server time"), revision);
        }

        public static (Plan Plan, PlanTime Time) GetPlan(byte[] response)
        {
            var parts = new ReceivedParts
            {
                Labels = LastMessageIn(response, 2) is { } labels ? LabelsMessage.Read(labels) : null,
                Forecast = LastMessageIn(response, 5) is { } forecast ? ForecastMessage.Read(forecast) : null,
            };
            return PlanMessage.Read(LastMessageIn(response, 1) ?? throw ProtoReader.Malformed("no plan"), parts);
        }

        private static ProtoReader? LastMessageIn(byte[] response, ulong field)
        {
            ProtoReader? last = null;
            for (var reader = new ProtoReader(response); reader.Next();)
            {
                last = reader.Field == field ? reader.AsMessage() : last;
            }

            return last;
        }
    }

    /// <summary>Reads the responses of one WatchPlan stream, and keeps the last of each part for the plans that name it.</summary>
    internal sealed class ReceivedParts
    {
        // Those of the last plan.
        private (ulong StepId, long Total)? slew;

        public Labels? Labels { get; set; }

        public Forecast? Forecast { get; set; }

        /// <summary>
        /// For a plan it returns that, and what it tells of server time. A malformed response changes nothing,
        /// nor does a part that a later release added.
        /// </summary>
        public (Plan Plan, PlanTime Time)? Take(byte[] response)
        {
            switch (LastPartOf(response))
            {
                case (1, var part): return PlanMessage.Read(part, this);
                case (2, var part): Labels = LabelsMessage.Read(part); break;
                case (5, var part): Forecast = ForecastMessage.Read(part); break;
            }

            return null;
        }

        public Labels LabelsWithId(ulong id) =>
            Labels?.Id == id ? Labels : throw ProtoReader.Malformed("a plan whose labels were not sent");

        public Forecast? ForecastWithId(ulong id) =>
            id == 0 ? null
            : Forecast?.Id == id ? Forecast
            : throw ProtoReader.Malformed("a plan whose forecast was not sent");

        /// <summary>Takes a plan's running total of slews, and returns how far it has moved.</summary>
        public long TakeSlew(ulong stepId, long total)
        {
            var slewed = slew is { } before && before.StepId == stepId ? total - before.Total : 0;
            slew = (stepId, total);
            return slewed;
        }

        // Of a oneof's fields, the last counts.
        private static (ulong Field, ProtoReader Part)? LastPartOf(byte[] response)
        {
            (ulong, ProtoReader)? last = null;
            for (var reader = new ProtoReader(response); reader.Next();)
            {
                if (reader.Field is 1 or 2 or 5)
                {
                    last = (reader.Field, reader.AsMessage());
                }
            }

            return last;
        }
    }
}
