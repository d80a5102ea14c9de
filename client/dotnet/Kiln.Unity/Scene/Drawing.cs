// The calls that would draw a scene or read a user's input. A script that has them compiles; the
// drawing calls throw unless the player skips them, and no key or button is ever down.
using Kiln.Unity;
using UnityEngine.Rendering;

namespace UnityEngine
{
    public static partial class Graphics
    {
        public static void Blit(Texture source, RenderTexture dest, Material mat, int pass = -1) =>
            Player.Current.Draw();
        public static void DrawMesh(Mesh mesh, Matrix4x4 matrix, Material material, int layer) => Player.Current.Draw();
        public static void DrawMeshInstanced(Mesh mesh, int submeshIndex, Material material, Matrix4x4[] matrices,
            int count = 0, MaterialPropertyBlock properties = null) =>
            Player.Current.Draw();
        public static void DrawMeshInstancedIndirect(Mesh mesh, int submeshIndex, Material material, Bounds bounds,
            ComputeBuffer bufferWithArgs, int argsOffset = 0, MaterialPropertyBlock properties = null,
            ShadowCastingMode castShadows = ShadowCastingMode.On, bool receiveShadows = true, int layer = 0) =>
            Player.Current.Draw();
        public static void DrawMeshInstancedProcedural(Mesh mesh, int submeshIndex, Material material, Bounds bounds,
            int count, MaterialPropertyBlock properties = null, ShadowCastingMode castShadows = ShadowCastingMode.On,
            bool receiveShadows = true, int layer = 0) =>
            Player.Current.Draw();
        public static void DrawProcedural(
            Material material, Bounds bounds, MeshTopology topology, int vertexCount, int instanceCount = 1) =>
            Player.Current.Draw();
        public static void DrawProceduralIndirect(Material material, Bounds bounds, MeshTopology topology,
            ComputeBuffer bufferWithArgs, int argsOffset = 0) =>
            Player.Current.Draw();
        public static void DrawProceduralNow(MeshTopology topology, int vertexCount, int instanceCount = 1) =>
            Player.Current.Draw();
        public static void DrawProceduralIndirectNow(
            MeshTopology topology, ComputeBuffer bufferWithArgs, int argsOffset = 0) =>
            Player.Current.Draw();
    }

    public static class Gizmos
    {
        public static Color color { get; set; }
        public static Matrix4x4 matrix { get; set; } = Matrix4x4.identity;

        public static void DrawLine(Vector3 from, Vector3 to) => Player.Current.Draw();
        public static void DrawRay(Vector3 from, Vector3 direction) => Player.Current.Draw();
        public static void DrawCube(Vector3 center, Vector3 size) => Player.Current.Draw();
        public static void DrawWireCube(Vector3 center, Vector3 size) => Player.Current.Draw();
        public static void DrawSphere(Vector3 center, float radius) => Player.Current.Draw();
        public static void DrawWireSphere(Vector3 center, float radius) => Player.Current.Draw();
    }

    public static class Input
    {
        public static Vector3 mousePosition => Vector3.zero;
        public static Vector2 mouseScrollDelta => Vector2.zero;

        public static bool GetKey(KeyCode key) => false;
        public static bool GetKeyDown(KeyCode key) => false;
        public static bool GetKeyUp(KeyCode key) => false;
        public static bool GetMouseButton(int button) => false;
        public static bool GetMouseButtonDown(int button) => false;
        public static bool GetMouseButtonUp(int button) => false;
        public static float GetAxis(string axisName) => 0;
        public static float GetAxisRaw(string axisName) => 0;
    }

    public enum KeyCode
    {
        None = 0, Backspace = 8, Tab = 9, Return = 13, Escape = 27, Space = 32,
        Alpha0 = 48, Alpha1, Alpha2, Alpha3, Alpha4, Alpha5, Alpha6, Alpha7, Alpha8, Alpha9,
        A = 97, B, C, D, E, F, G, H, I, J, K, L, M, N, O, P, Q, R, S, T, U, V, W, X, Y, Z,
        UpArrow = 273, DownArrow, RightArrow, LeftArrow,
        RightShift = 303, LeftShift, RightControl, LeftControl, RightAlt, LeftAlt,
        Mouse0 = 323, Mouse1, Mouse2,
    }
}
