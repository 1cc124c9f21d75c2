#nullable enable

using System;
using TMPro;
using UnityEngine;
using UnityEngine.UI;

namespace Shichen
{
    /// <summary>
    /// Shows a follower's clock in a text and an icon, and in the shader globals _ShichenPhase and _ShichenDNFactor.
    /// Any field may be left unassigned.
    /// </summary>
    [AddComponentMenu("UI/Shichen Minimap Clock")]
    public sealed class MinimapClock : MonoBehaviour
    {
        private static readonly int PhaseId = Shader.PropertyToID("_ShichenPhase");
        private static readonly int DnFactorId = Shader.PropertyToID("_ShichenDNFactor");

        [SerializeField, Tooltip("HOST:PORT or URL of each daemon's public port. They are tried in turn.")]
        private string[] addresses = { "127.0.0.1:7604" };

        [SerializeField, Tooltip("Empty means the default world.")]
        private string world = "";

        [SerializeField, Tooltip("Language tags, best first.")]
        private string[] locales = { "en" };

        [SerializeField]
        private TMP_Text? label = null;

        [SerializeField]
        private Image? icon = null;

        [SerializeField, Tooltip("Day, morning, dusk, night.")]
        private Sprite?[] sprites = new Sprite?[4];

        [SerializeField, Tooltip("Turn this off on all but one clock, if several show different worlds.")]
        private bool setShaderGlobals = true;

        private readonly PlainText plainText = new();
        private Follower? own;
        private Follower? given;

        /// <summary>The follower on show. Unless one was given, it is new at each enabling and null while disabled.</summary>
        public Follower? Follower => given ?? own;

        /// <summary>Shows a follower that the game owns and disposes, instead of connecting by itself.</summary>
        public void Show(Follower follower)
        {
            given = follower ?? throw new ArgumentNullException(nameof(follower));
            StopOwn();
        }

        private void OnEnable()
        {
            if (given != null)
            {
                return;
            }

            try
            {
                own = new Follower(new FollowerOptions { Addresses = addresses, World = world, Locales = locales });
                own.ConnectionChanged += LogFailure;
            }
            catch (ArgumentException error)
            {
                Debug.LogError($"shichen: {error.Message}", this);
                own = new Follower(new FollowerOptions());
            }
        }

        // Unity calls this before it destroys the object, leaves play mode or reloads scripts.
        private void OnDisable() => StopOwn();

        private void OnApplicationPause(bool isPaused)
        {
            if (!isPaused)
            {
                Follower?.Resync();
            }
        }

        private void Update()
        {
            if (Follower?.Pump() is not { } now)
            {
                return;
            }

            // Unity's own != is what knows a destroyed object.
            if (label != null)
            {
                plainText.Show(now.Text, label);
            }

            var sprite = now.IconFrame < sprites.Length ? sprites[now.IconFrame] : null;
            if (icon != null && sprite != null && icon.sprite != sprite)
            {
                icon.sprite = sprite;
            }

            if (setShaderGlobals)
            {
                // The last instants of a day round up to 1 in a float.
                Shader.SetGlobalFloat(PhaseId, (float)now.Phase % 1);
                Shader.SetGlobalFloat(DnFactorId, (float)now.DnFactor);
            }
        }

        private void LogFailure(Connection connection)
        {
            if (connection.State != ConnectionState.Connected && connection.Address.Length > 0)
            {
                Debug.LogWarning($"shichen: {connection}", this);
            }
        }

        private void StopOwn()
        {
            own?.Dispose();
            own = null;
        }
    }
}
