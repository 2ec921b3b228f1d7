from multimodal_perception.nodes.bridge import main

main()
