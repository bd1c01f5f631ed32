// Builds and walks binary trees: 3 calls and 1 allocation for each node.
using System;

class Node {
    Node left, right;

    static Node Grow(int depth) {
        var node = new Node();
        if (depth > 0) {
            node.left = Grow(depth - 1);
            node.right = Grow(depth - 1);
        }
        return node;
    }

    int Count() { return left == null ? 1 : 1 + left.Count() + right.Count(); }

    static void Main() {
        int nodes = 0;
        for (int i = 0; i < 500; i++) nodes += Grow(10).Count();
        Console.WriteLine(nodes);
    }
}
